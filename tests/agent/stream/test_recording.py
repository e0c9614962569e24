from prometheus_client import generate_latest

from sms_agent import SpamFilter, metrics
from sms_agent.model import REASONS, Rules
from sms_agent.stream.recording import Recorder, VerdictCounter
from tests.agent.stream.records import decide

WRONG_FIELD, RIGHT_FIELD = b'{"sms": {"body": "private"}}', b'{"text": "See you at six"}'


def record(values):
    counted = metrics.Metrics()
    Recorder(counted).committed(len(values), decide(SpamFilter.starter(), values)[0], 0.01)
    return counted.registry.get_sample_value


def test_each_record_is_counted_once():
    sample = record([RIGHT_FIELD, RIGHT_FIELD, None, WRONG_FIELD])
    assert sample("sms_verdicts_total", {"verdict": "ham", "reason": "model"}) == 2
    assert sample("sms_verdicts_total", {"verdict": "spam", "reason": "rule"}) == 0
    assert sample("sms_spam_probability_bucket", {"le": "0.5"}) == 2
    assert sample("sms_dead_letters_total", {"cause": "no_text"}) == 1
    assert sample("sms_skipped_records_total") == 1
    assert sample("sms_batch_size_sum") == 4
    assert metrics.REASONS == REASONS


def test_categories_and_signals_are_counted_but_no_rule_is_a_label(tmp_path):
    model, counted = SpamFilter.starter(), metrics.Metrics()
    (tmp_path / "rules.toml").write_text('[block]\nsenders = ["+447700900123"]\n')
    model.rules = Rules.load(tmp_path / "rules.toml")
    batches = [
        model.classify(["Your code is 481516"] * 2, senders) for senders in (["+447700900123", "Bank"], None)
    ]
    VerdictCounter(counted).count(batches)
    sample, category = counted.registry.get_sample_value, str(batches[1].category[0])
    assert sample("sms_categories_total", {"category": category, "verdict": "ham"}) == 3
    assert sample("sms_signals_total", {"signal": "blocked_sender"}) == 1
    assert b"447700" not in generate_latest(counted.registry)


def test_when_nearly_all_is_refused_the_log_names_the_fields_and_the_option(caplog):
    record([WRONG_FIELD] * 19 + [RIGHT_FIELD])
    assert "The fields seen are: sms.body. Set --text-field" in caplog.text
    assert "private" not in caplog.text


def test_a_few_dead_letters_bring_one_line_and_no_advice(caplog):
    record([WRONG_FIELD] * 5 + [RIGHT_FIELD] * 20)
    assert [message[:16] for message in caplog.messages] == ["Dead letter from"]


def test_a_sampled_batch_still_counts_every_message_in_the_latency():
    assert record([RIGHT_FIELD] * 1777)("sms_latency_seconds_count") == 1777
