from sms_agent.text.knowledge import DATA, tables
from sms_trainer import tables as builder


def test_the_lexicon_is_rebuilt_as_shipped(corpora):
    assert builder.lexicon(corpora / "train") == (DATA / "lexicon.txt").read_text().split()


def test_the_character_tables_are_rebuilt_as_shipped():
    assert all((table == tables()[name]).all() for name, table in builder.character_tables().items())
