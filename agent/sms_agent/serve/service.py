"""Puts the HTTP check together, and does its chores off the requests' path."""

import logging
import socket
import sys
import time
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from sms_agent.behaviour.watch import Watch, stages
from sms_agent.engine import Engine
from sms_agent.metrics import Metrics
from sms_agent.serve.app import CheckApp
from sms_agent.serve.checking import Checked, Checker
from sms_agent.serve.following import ServedModel
from sms_agent.serve.journal import Journal
from sms_agent.serve.metrics import CheckMetrics
from sms_agent.settings import Connection, Layout, Scoring, Topics
from sms_agent.stream.background import Background
from sms_agent.stream.recording import VerdictCounter
from sms_agent.web.access import Access
from sms_agent.web.server import address_of, running
from sms_agent.wire.formats import Format

log = logging.getLogger(__name__)

_CHORES_SECONDS = 0.1
_LONGEST_TURN = 0.001  # that a background thread may keep the interpreter from a request


class Service:
    def __init__(
        self,
        connection: Connection,
        topics: Topics,
        layout: Layout,
        scoring: Scoring,
        observe: bool,
        shadow: bool,
    ) -> None:
        # A request is always JSON. Under these two formats, that is what a decision's message holds.
        layout = (
            replace(layout, format="json", encoding="utf-8") if layout.format in ("avro", "text") else layout
        )
        metrics = Metrics()
        self._metrics, self._counter = CheckMetrics(metrics.registry), VerdictCounter(metrics)
        self._connection = connection if connection.bootstrap_servers else None
        watch = Watch(observe)
        self._served = ServedModel(topics, layout, scoring, watch, metrics)
        self._journal = Journal(topics, self._metrics.unrecorded)
        self._engine = Engine(
            lambda: self._served.model, stages(watch, shadow) + [self._served.observer] * observe
        )
        self._checker = Checker(self._engine, Format(layout))
        self._answered: deque[Checked] = deque()
        self._metrics.kafka_up.set_function(self._served.live.is_set)

    def run(self, listener: socket.socket, token: str | None, hosts: Collection[str]) -> None:
        """Until it is interrupted."""
        address = address_of(listener)
        app = CheckApp(self._checker, Access(token, [*hosts, address]), self._metrics, self._answered.append)
        sys.setswitchinterval(_LONGEST_TURN)
        with Background() as background:
            self._connect(background)
            try:
                with running(listener, app):
                    log.info("Checking at %s/v1/check, with model %s", address, self._served.model.identity)
                    while True:
                        self._do_chores()
                        time.sleep(_CHORES_SECONDS)
            finally:
                self._do_chores()

    def _connect(self, background: Background) -> None:
        """Wait for the labels, unless Kafka turns out to be away."""
        if not self._connection:
            log.info("No --bootstrap-servers, so it has no live labels and records nothing")
            return
        background.start("model", partial(self._served.follow, background=background), self._connection)
        background.start("journal", partial(self._journal.write, background=background), self._connection)
        while not self._served.started.wait(_CHORES_SECONDS):
            if "model" in background.problems:
                log.warning("Answering from the model file alone until Kafka can be read")
                return

    def _do_chores(self) -> None:
        if answered := [self._answered.popleft() for _ in range(len(self._answered))]:
            for checked in answered:
                self._engine.committed(checked.decisions)
            self._counter.count([checked.verdicts for checked in answered])
            if self._connection:
                values = [value for checked in answered for value in checked.values]
                self._journal.add(
                    values, [flag for checked in answered for flag in checked.verdicts.unsure.tolist()]
                )
        self._metrics.count()
        self._served.tend()
