import pytest

from sms_agent.cli import parse
from sms_agent.options import SettingsError


@pytest.fixture
def config(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_text(text, encoding)
        return str(tmp_path / "settings.toml")

    return written


def test_an_option_beats_a_variable_which_beats_the_file(config):
    path = config('group = "file"\ntopic-prefix = "file"\npartitions = 2\n[run]\npartitions = 3', "utf-8-sig")
    environ = {"SMS_AGENT_GROUP": "variable", "SMS_AGENT_TOPIC_PREFIX": "variable", "SMS_AGENT_CONFIG": path}
    options = parse(["run", "--group", "option"], environ | {"SMS_AGENT_PARTITIONS": ""}).options
    assert (options.topics.group_id, options.topics.ham) == ("option", "variable.ham")
    assert options.running.partitions == 3


def test_lists_come_from_each_source(config):
    sources = [
        (["--inbound-topic", "a", "--inbound-topic", "b"], {}),
        ([], {"SMS_AGENT_INBOUND_TOPIC": "a, b"}),
        (["--config", config('inbound-topic = ["a", "b"]')], {}),
    ]
    assert {parse(["run", *argv], environ).options.topics.inbound for argv, environ in sources} == {
        ("a", "b")
    }


def test_one_file_serves_every_command_but_a_typo_is_refused(config):
    assert parse(["status", "--config", config("metrics-port = 1\njson = true")], {}).options.json
    with pytest.raises(SettingsError, match=r"no setting metrics-prot; did you mean metrics-port\?"):
        parse(["status", "--config", config("metrics-prot = 1")], {})


@pytest.mark.parametrize(
    ("argv", "environ", "complaint"),
    [
        (["--metrics-port", "70000"], {}, "--metrics-port must be from 0 to 65535"),
        (["--spam-threshold", "nan"], {}, "--spam-threshold must be from 0 to 1"),
        ([], {"SMS_AGENT_BATCH_SIZE": "many"}, "SMS_AGENT_BATCH_SIZE must be a whole number, not 'many'"),
        (["--format", "xml"], {}, "one of json, text, twilio, jasmin"),
        (["--config", "absent.toml"], {}, "cannot read the settings file"),
        (["--ham-topic", "sms.inbound"], {}, "would read its own output"),
        (["--review-topic", "sms.feedback"], {}, "would read its own output"),
        (["--topic-prefix", "a b"], {}, "not a topic name"),
    ],
)
def test_a_bad_setting_is_named(argv, environ, complaint):
    with pytest.raises(SettingsError, match=complaint):
        parse(["run", *argv], environ)


def test_a_secret_is_neither_an_option_nor_printed():
    options = parse(["run"], {"SMS_AGENT_SASL_PASSWORD": "hunter2"}).options
    assert options.connection.sasl_password == "hunter2"
    assert "hunter2" not in repr(options)
    with pytest.raises(SettingsError, match="SMS_AGENT_SASL_PASSWORD"):
        parse(["run", "--sasl-password", "hunter2"], {})


def test_what_follows_two_dashes_is_never_an_option():
    options = parse(["classify", "--", "--model=other", "--"], {}).options
    assert options.judging.scoring.model is None
    assert "('--model=other', '--')" in repr(options)
