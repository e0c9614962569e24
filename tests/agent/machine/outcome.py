"""Prints all that the core makes of some texts. `test_compiling` runs it with and without the compiler."""

import json

from sms_agent.model import Rules, SpamFilter
from sms_agent.text.columns import WITH_HOSTS, WITH_KEYS
from tests.agent.model.messages import HARMLESS, SCAM, missed
from tests.agent.text.texts import SAMPLES, mixtures

TEXTS = [*SAMPLES, *mixtures(150), SCAM, f"{HARMLESS} {SCAM}", missed("Brian")]

model = SpamFilter.starter()
model.rules = Rules({"block": {"sender_prefixes": ["+44"], "domains": ["example.org"]}})
model.learn(missed(), "spam")
model.learn(SAMPLES[4], "ham")
model.observe(SAMPLES, at=0)
[reading] = model.base.reader.read(TEXTS, WITH_KEYS | WITH_HOSTS)
verdicts = model.classify(TEXTS, ["00447700900123"] + [None] * (len(TEXTS) - 1))
read = [
    reading.features.tolist(),
    *(part[name].tolist() for part in reading[1::2] for name in part.dtype.names),
]
print(json.dumps({"read": read, "signals": verdicts.signals, "probability": verdicts.probability.tolist()}))
