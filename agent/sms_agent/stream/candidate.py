"""Scores a sample of the traffic with a second model, which decides nothing."""

import logging
import os
import time
from pathlib import Path

import msgspec
import numpy as np

from sms_agent.engine import Decisions, Stage
from sms_agent.metrics import VERDICTS, Metrics
from sms_agent.model import SpamFilter
from sms_agent.text.reading import whole_characters

log = logging.getLogger(__name__)

_TEXTS_A_SECOND = 500
_LARGEST_FILE = 1_000_000


class Candidate(Stage):
    """Texts that a label or a rule decides are left out, since they would decide them for any model."""

    def __init__(self, model: SpamFilter, examples: Path, metrics: Metrics) -> None:
        self._model, self._metrics = model, metrics
        self._examples: Path | None = examples
        self._allowance, self._allowed_at = float(_TEXTS_A_SECOND), time.monotonic()

    def update(self, decisions: Decisions) -> None:
        now, texts = time.monotonic(), decisions.messages.texts
        allowance = min(_TEXTS_A_SECOND, self._allowance + _TEXTS_A_SECOND * (now - self._allowed_at))
        texts = texts[:: -(-len(texts) // int(allowance))] if allowance >= 1 else []
        self._allowance, self._allowed_at = allowance - len(texts), now
        if not texts:
            return
        running, candidate = decisions.model.classify(texts), self._model.classify(texts)
        compared = running.reason == "model"
        counts = np.bincount((2 * running.spam + candidate.spam)[compared], minlength=4).reshape(2, 2)
        for (first, second), count in np.ndenumerate(counts):
            self._metrics.candidate.labels(VERDICTS[first], VERDICTS[second]).inc(int(count))
        self._keep(
            [
                {
                    "text": whole_characters(texts[row]),
                    "running": VERDICTS[int(running.spam[row])],
                    "running_probability": float(running.probability[row]),
                    "candidate": VERDICTS[int(candidate.spam[row])],
                    "candidate_probability": float(candidate.probability[row]),
                }
                for row in np.flatnonzero(compared & (running.spam != candidate.spam)).tolist()
            ]
        )

    def _keep(self, examples: list[dict[str, object]]) -> None:
        if not (examples and self._examples):
            return
        try:
            with open(self._examples, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                if file.tell() < _LARGEST_FILE:
                    file.write(msgspec.json.Encoder().encode_lines(examples))
        except OSError as error:
            log.error(
                "Keeping no examples in %s: %s. Set --candidate-examples", self._examples, error.strerror
            )
            self._examples = None
