from sms_agent import SpamFilter
from sms_trainer.starter.recipe import build


def test_the_recipe_rebuilds_the_shipped_starter(corpora):
    assert build(corpora / "train").identity == SpamFilter.starter().identity
