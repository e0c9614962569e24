import random

import pytest

from sms_agent.model import SpamFilter, TrafficError, traffic
from sms_agent.text import FeatureSettings
from sms_trainer.starter.generator import generate
from tests.agent.model.messages import CHAT, SCAM, missed

GREEK = "Το δέμα σας {} είναι έτοιμο για παραλαβή από το κατάστημα, δείτε το στο {}"
HAM = [example.text for example in generate(seed=6, copies=1, languages=["en"]) if not example.spam]


def made_up(count, seed):
    chance = random.Random(seed)
    return [" ".join("".join(chance.choices("bdfgklmnprst", k=6)) for _ in range(8)) for _ in range(count)]


def test_classify_and_summarise_change_nothing_and_traffic_no_identity(starter):
    starter.classify(HAM[:50])
    summary = starter.summarise(HAM[:50])
    assert starter.traffic_messages == 0
    starter.absorb(summary)
    assert starter.traffic_messages > 40
    assert starter.identity == SpamFilter.starter().identity


def test_what_a_site_sends_every_day_stops_being_unsure_and_a_new_link_does_not(starter):
    usual, new = GREEK.format(4821, "dema.gr/a"), "Το δέμα σας χάθηκε, πληρώστε για παραλαβή στο tpzk.gr/a"
    assert starter.classify([usual, new]).unsure.tolist() == [True, True]
    starter.observe(GREEK.format(number, f"dema.gr/{number}") for number in range(200))
    assert starter.classify([usual, new]).unsure.tolist() == [False, True]


def test_a_flood_neither_unblocks_a_scam_nor_stops_a_report(starter):
    starter.observe(HAM[:500])
    starter.learn("Win a cruise today, reply with your full name and bank", "spam")
    without_link = SCAM.rpartition(" at ")[0]
    for word in made_up(300, 1):
        starter.observe(
            [f"{SCAM} {word}", f"{without_link} {word}", f"{word} usps-redeliver.top", missed(word[:6])]
        )
    assert starter.classify([SCAM, missed()]).spam.tolist() == [True, False]
    starter.learn(missed(), "spam")
    assert starter.classify([missed("Brian", 35, "x")]).spam[0]


def test_a_flood_of_one_wording_counts_a_few_times(starter):
    starter.observe(missed(name[:6], number) for number, name in enumerate(made_up(5000, 2)))
    assert 2 <= starter.traffic_messages < 10


def test_any_order_and_repetition_of_summaries_give_the_same_traffic(starter, monkeypatch, tmp_path):
    monkeypatch.setattr(traffic, "TRAFFIC_WINDOW", 300)
    summaries = [starter.summarise(HAM[at : at + 50], at=1e9 + at) for at in range(0, 600, 50)]
    starter.learn(missed(), "spam")
    other = starter.copy()
    for summary in summaries:
        starter.absorb(summary)
    for summary in random.Random(0).sample(summaries * 2, 24):
        other.absorb(summary)
    other.save(tmp_path / "model")
    for model in other, other.copy(), SpamFilter.load(tmp_path / "model"):
        assert 250 < model.traffic_messages == starter.traffic_messages <= 300
        assert (
            model.classify(HAM[:700]).probability.tolist() == starter.classify(HAM[:700]).probability.tolist()
        )


def test_a_small_old_summary_that_comes_late_does_not_fill_the_gap(monkeypatch):
    monkeypatch.setattr(traffic, "TRAFFIC_WINDOW", 100)
    summarise = SpamFilter.starter().summarise
    summaries = [summarise(made_up(count, at), at=1e9 + at) for at, count in enumerate((10, 60, 60))]
    for order in summaries, summaries[::-1]:
        model = SpamFilter.starter()
        for summary in order:
            model.absorb(summary)
        assert model.traffic_messages == 60


def test_traffic_ages_out_over_a_simulated_year_and_labels_do_not(starter):
    starter.learn(missed(), "spam")
    sizes = []
    for day in range(365):
        starter.observe(made_up(20, day), at=1e9 + 86_400 * day)
        sizes += [(starter.traffic_messages, starter.traffic_slots)] if day in (40, 364) else []
    assert sizes[1] == pytest.approx(sizes[0], rel=0.02)
    assert starter.classify([missed()]).spam[0]


def test_a_clock_far_ahead_wipes_nothing(starter):
    starter.observe(CHAT)
    before = starter.traffic_messages
    starter.observe(made_up(1, 0), at=1e11)
    assert starter.traffic_messages == before + 1


def test_a_summary_does_not_depend_on_a_codes_digits(starter):
    one, other = (starter.summarise([f"Your code is {code}"], at=0) for code in (4815, 4902))
    assert one == other != b""


def test_a_summary_of_another_reader_is_ignored_and_a_damaged_one_refused(starter):
    starter.absorb(SpamFilter.empty(FeatureSettings(pairs=False)).summarise(CHAT))
    whole = starter.summarise(CHAT)
    for damaged in (b"junk", whole[:-9], whole[:40] + b"\0\0\0" + whole[43:]):
        with pytest.raises(TrafficError):
            starter.absorb(damaged)
    assert starter.traffic_slots == 0
