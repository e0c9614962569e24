"""A cluster of real Apache Kafka processes on loopback, which a test can kill and restart."""

import os
import subprocess
import tempfile
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from sms_agent.bus.embedded import free_port
from tests.waiting import wait_for

_CONTROLLER = 0
_CLUSTER_ID = "c21zLWZpbHRlci10ZXN0cw"
_GUARDED = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT",
    "super.users": "User:ANONYMOUS",
    "sasl.enabled.mechanisms": "OAUTHBEARER",
    "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": (
        "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";'
    ),
    "connections.max.reauth.ms": 60_000,  # so that a connection ends with its token
}
_LOGGING = """
log4j.rootLogger=WARN, out
log4j.logger.kafka.server.KafkaRaftServer=INFO
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d %p %m%n
"""


class KafkaCluster:
    """A controller and some brokers, from the Kafka 3.9 that is unpacked in `home`."""

    def __init__(self, home, brokers=3, settings=None, guarded=False):
        """If `guarded`, broker 1 also has a `login_address`, for unsigned bearer tokens and subject to ACLs."""
        self._home, self._settings = Path(home), settings or {}
        self.brokers = range(1, brokers + 1)
        self._ports = [free_port() for _ in range(brokers + 1)]
        self.address = ",".join(f"127.0.0.1:{self._ports[node]}" for node in self.brokers)
        self.login_address = f"127.0.0.1:{free_port()}" if guarded else None
        self._running = {}

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="sms-kafka-")
        self._path("log4j").write_text(_LOGGING)
        try:
            for node in _CONTROLLER, *self.brokers:
                config = self._path(f"{node}.properties")
                config.write_text("".join(f"{name}={value}\n" for name, value in self._config(node).items()))
                formatting = self._java("kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", config)
                subprocess.run(formatting, check=True, stdout=subprocess.DEVNULL)
            self.start(_CONTROLLER, *self.brokers)
        except BaseException:
            self.__exit__()
            raise
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        return self

    def __exit__(self, *_):
        self.admin = None
        for node in list(self._running):
            self.kill(node)
        self._folder.cleanup()

    def start(self, *nodes):
        for node in nodes:
            with self._path(f"{node}.log").open("w") as log:
                command = self._java("kafka.Kafka", self._path(f"{node}.properties"))
                self._running[node] = subprocess.Popen(command, stdout=log, stderr=log)
        for node in nodes:
            wait_for(lambda node=node: self._started(node), 180, f"node {node} to start")

    def kill(self, node):
        self._running[node].kill()
        self._running.pop(node).wait()

    def stop(self, node):
        """In good order: it hands its partitions over first."""
        self._running[node].terminate()
        self._running[node].wait(120)
        del self._running[node]

    def await_replicas(self):
        def in_sync():
            try:
                topics = self.admin.list_topics(timeout=10).topics.values()
            except KafkaException:
                return False
            return all(len(p.isrs) == len(p.replicas) for topic in topics for p in topic.partitions.values())

        wait_for(in_sync, 180, "every replica to be in sync")

    def _started(self, node):
        said = self._path(f"{node}.log").read_text(errors="replace")
        assert self._running[node].poll() is None, said[-3000:]
        return "Kafka Server started" in said

    def _config(self, node):
        replicas = min(3, len(self.brokers))
        role, listener = ("controller", "CONTROLLER") if node == _CONTROLLER else ("broker", "PLAINTEXT")
        config = {
            "node.id": node,
            "process.roles": role,
            "listeners": f"{listener}://127.0.0.1:{self._ports[node]}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"{_CONTROLLER}@127.0.0.1:{self._ports[_CONTROLLER]}",
            "log.dirs": self._path(f"{node}.data"),
            "auto.create.topics.enable": "false",
            "default.replication.factor": replicas,
            "min.insync.replicas": replicas // 2 + 1,
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": 3,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": replicas // 2 + 1,
            "transaction.state.log.num.partitions": 3,
            "group.initial.rebalance.delay.ms": 0,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 5000,
            "leader.imbalance.check.interval.seconds": 10,  # so that a restarted broker soon leads again
            "log.cleaner.dedupe.buffer.size": 8 << 20,
        }
        if self.login_address:
            config |= _GUARDED
            config["listeners"] += f",SASL_PLAINTEXT://{self.login_address}" * (node == 1)
        return config | self._settings

    def _java(self, *arguments):
        options = "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"
        logging = f"-Dlog4j.configuration={self._path('log4j').as_uri()}"
        return ["java", *options, logging, "-cp", f"{self._home / 'libs'}{os.sep}*", *map(str, arguments)]

    def _path(self, name):
        return Path(self._folder.name, name)
