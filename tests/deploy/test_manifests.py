"""Compose and Kubernetes, as their own tools render them, against the program's real settings."""

import json
import re
import tomllib
from operator import attrgetter

import pytest
import yaml

from sms_agent import cli
from sms_agent.options import settings_of
from sms_agent.settings import Logging
from tests.deploy.programs import DEPLOY, ROOT, compose_command, kustomize_command, output_of

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
PINNED = re.compile(r"[\w./-]+:v?\d+\.\d+\.\d+(-[\w-]+)?")


def parsed(arguments, environ):
    """The command's options. A variable that the command would ignore is a failure."""
    invocation = cli.parse(arguments, environ)
    known = {s.variable for group in (type(invocation.options), Logging) for s in settings_of(group)}
    assert set(environ) <= known
    return invocation.options


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    secrets = tmp_path_factory.mktemp("compose") / "env"
    output_of("sh", "secrets.sh", secrets)
    command = [*compose_command(), "--env-file", secrets, "--profile", "demo", "config", "--format", "json"]
    return json.loads(output_of(*command))["services"]


@pytest.fixture(scope="module")
def objects():
    rendered = yaml.safe_load_all(output_of(*kustomize_command(), "kubernetes"))
    by_name = {(found["kind"], found["metadata"]["name"]): found for found in rendered}
    return by_name | {kind: found for (kind, _), found in by_name.items()}


def test_compose_commands_and_variables_are_real_settings(services):
    agent, console, check, traffic = (
        parsed(services[name]["command"], services[name].get("environment", {}))
        for name in ("agent", "console", "check", "traffic")
    )
    inside = agent.connection.bootstrap_servers
    assert inside == console.connection.bootstrap_servers == traffic.send_to
    assert f"INSIDE://{inside}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert console.port == services["console"]["ports"][0]["target"]
    assert len(console.listening.token) == len(check.listening.token) == 32
    assert (check.connection.bootstrap_servers, check.port) == (
        inside,
        services["check"]["ports"][0]["target"],
    )

    job, check_job = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]
    assert check_job["static_configs"] == [{"targets": [f"check:{check.port}"]}]
    assert (agent.running.metrics_host, agent.running.metrics_port) == (
        "0.0.0.0",
        job["dns_sd_configs"][0]["port"],
    )


def test_compose_pins_images_and_publishes_on_loopback_only(services):
    assert all(PINNED.fullmatch(service["image"]) for service in services.values())
    assert PINNED.fullmatch(re.search(r"^FROM (\S+)", (DEPLOY / "Dockerfile").read_text(), re.M)[1])
    assert services["agent"]["image"].endswith(f":{VERSION}")
    assert {port["host_ip"] for s in services.values() for port in s.get("ports", ())} == {"127.0.0.1"}


def test_compose_agents_share_nothing_so_they_scale(services):
    agent = services["agent"]
    assert not {"ports", "container_name", "hostname"} & agent.keys()
    assert not any("source" in volume for volume in agent["volumes"])
    assert agent["read_only"]


def test_compose_refuses_to_start_without_secrets(tmp_path):
    (tmp_path / "env").touch()
    with pytest.raises(AssertionError, match=r"secrets\.sh"):
        output_of(*compose_command(), "--env-file", tmp_path / "env", "config")


def test_secrets_are_random_private_and_made_once(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    output_of("sh", "secrets.sh", one)
    first = one.read_text()
    for path in one, other:
        output_of("sh", "secrets.sh", path)
    assert first == one.read_text() != other.read_text()
    assert one.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("kind", "port_setting"),
    [
        ("StatefulSet", "running.metrics_port"),
        (("Deployment", "sms-console"), "port"),
        (("Deployment", "sms-check"), "port"),
    ],
)
def test_pods_run_real_commands_locked_down_and_probed(objects, kind, port_setting):
    pod = objects[kind]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert container["envFrom"] == [{"configMapRef": {"name": objects["ConfigMap"]["metadata"]["name"]}}]
    assert all("valueFrom" in variable for variable in container["env"])
    environ = objects["ConfigMap"]["data"] | {variable["name"]: "x" * 16 for variable in container["env"]}
    options = parsed(container["args"], environ)

    (port,) = container["ports"]
    assert port["containerPort"] == attrgetter(port_setting)(options)
    for probe in "startupProbe", "readinessProbe", "livenessProbe":
        assert container[probe]["httpGet"]["port"] == port["name"]
    assert container["image"].endswith(f":{VERSION}")
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert f"USER {pod['securityContext']['runAsUser']}:" in (DEPLOY / "Dockerfile").read_text()


def test_the_autoscaler_watches_the_agents_own_group_and_topic(objects):
    scaler, settings = objects["ScaledObject"]["spec"], objects["ConfigMap"]["data"]
    agent = parsed(["run"], settings)
    watched = scaler["triggers"][0]["metadata"]
    assert scaler["scaleTargetRef"]["name"] == objects["StatefulSet"]["metadata"]["name"]
    assert settings[watched["consumerGroupFromEnv"]] == agent.topics.group_id
    assert (settings[watched["topicFromEnv"]],) == agent.topics.inbound
    assert scaler["maxReplicaCount"] == agent.running.partitions
    assert "Secret" not in objects
