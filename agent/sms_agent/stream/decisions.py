"""Writes verdicts as JSON, a batch at a time. The original message is spliced in, never parsed again."""

from collections.abc import Sequence
from itertools import repeat

import msgspec
import numpy as np

from sms_agent.model import REASONS, Verdicts

ENVELOPE_BYTES = 200  # more than a decision adds to its id and its message

_OPENINGS = np.array([b',"verdict":"%b","spam_probability":' % v for v in (b"ham", b"spam")], object)


def encode_decisions(
    ids: Sequence[bytes], documents: Sequence[bytes], verdicts: Verdicts, model: str
) -> list[bytes]:
    closings = np.array(
        [
            f',"unsure":{unsure},"reason":"{reason}","model":"{model}","message":'.encode()
            for reason in REASONS
            for unsure in ("false", "true")
        ],
        object,
    )
    probabilities = msgspec.json.encode(verdicts.probability.round(6).tolist())[1:-1].split(b",")
    pieces = zip(
        repeat(b'{"id":'),
        ids,
        _OPENINGS[verdicts.spam.view(np.uint8)].tolist(),
        probabilities,
        closings[verdicts.reason_code * 2 + verdicts.unsure].tolist(),
        documents,
        repeat(b"}"),
        strict=False,
    )
    return list(map(b"".join, pieces))
