import re

import pytest
import yaml

from sms_agent.metrics import Metrics
from tests.deploy.programs import DEPLOY, ROOT, output_of, program

FOLDER = DEPLOY / "prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
ALERTS = [rule for rule in RULES if "alert" in rule]
MANUAL = ROOT / "docs" / "monitoring.md"


def metric_names():
    families = Metrics().registry.collect()
    return {family.name + "_total" * (family.type == "counter") for family in families}


def test_prometheus_accepts_the_configuration():
    assert f"{len(RULES)} rules found" in output_of(
        program("promtool"), "check", "config", FOLDER / "prometheus.yml"
    )


def test_alerts_fire_and_stay_quiet_as_their_cases_say():
    assert "SUCCESS" in output_of(program("promtool"), "test", "rules", FOLDER / "alerts.test.yml")


@pytest.fixture(scope="module")
def checks():
    cases = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    return [check for case in cases for check in case["promql_expr_test"]]


@pytest.mark.parametrize("rule", ALERTS, ids=lambda rule: rule["alert"])
def test_an_alert_has_both_kinds_of_case_and_a_runbook_entry(rule, checks):
    name = rule["alert"]
    assert {bool(check["exp_samples"]) for check in checks if f'"{name}"' in check["expr"]} == {True, False}
    assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"
    assert f"### {name}\n" in MANUAL.read_text()


def test_rules_use_only_metrics_that_the_agent_has():
    used = {name for rule in RULES for name in re.findall(r"(?<!:)\bsms_\w+", rule["expr"])}
    assert used
    assert used <= metric_names()


def test_the_manual_lists_every_metric_and_no_other():
    listed = set(re.findall(r"`(sms_\w+)", MANUAL.read_text()))
    assert listed == {name for name in metric_names() if name.startswith("sms_")}
