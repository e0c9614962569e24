"""Writes verdicts as JSON, a batch at a time. The original message is spliced in, never parsed again."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from sms_agent.model import REASONS, Verdicts

ENVELOPE_BYTES = 200  # more than a decision adds to its id and its message

# A probability has six decimals. Looking up two groups of three is quicker than formatting a float.
_UP_TO_THOUSANDTHS = np.array(
    [
        [b',"verdict":"%b","spam_probability":%.3f' % (verdict, n / 1000) for n in range(1001)]
        for verdict in (b"ham", b"spam")
    ],
    object,
)
_MILLIONTHS = np.array([b"%03d" % n for n in range(1000)], object)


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
    # Rounded down, so that a message which passed never shows the threshold that blocks.
    thousandths, millionths = np.divmod((verdicts.probability * 1e6).astype(np.int32), 1000)
    pieces = zip(
        repeat(b'{"id":'),
        ids,
        _UP_TO_THOUSANDTHS[verdicts.spam.view(np.uint8), thousandths].tolist(),
        _MILLIONTHS[millionths].tolist(),
        closings[verdicts.reason_code * 2 + verdicts.unsure].tolist(),
        documents,
        repeat(b"}"),
        strict=False,
    )
    return list(map(b"".join, pieces))
