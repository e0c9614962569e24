"""Ways to read texts with today's tables, for whoever has no model at hand."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sms_agent.text import features
from sms_agent.text.columns import WITH_KEYS
from sms_agent.text.reading import Reader, as_list
from sms_agent.text.settings import DEFAULT_SETTINGS, MAX_HASH_BITS, FeatureSettings
from sms_agent.text.sources import current_knowledge


@lru_cache(maxsize=1)  # keeps its workspace alive between calls
def new_reader(settings: FeatureSettings = DEFAULT_SETTINGS) -> Reader:
    return Reader(settings, current_knowledge())


def template_keys(texts: Sequence[str]) -> NDArray[np.uint64]:
    """A key for each text that repeats of one template share, whatever their names, numbers and links."""
    return np.array(new_reader().columns(as_list(texts), WITH_KEYS)["template"]).view(np.uint64)


def feature_hashes(
    texts: Sequence[str], settings: FeatureSettings = DEFAULT_SETTINGS
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The distinct features of text `i` are `hashes[bounds[i]:bounds[i + 1]]`; a slot is a hash's lowest bits."""
    sizes, hashes = [np.zeros(1, np.int64)], [np.empty(0, np.uint32)]
    for reading in new_reader(replace(settings, hash_bits=MAX_HASH_BITS)).read(as_list(texts)):
        sizes.append(reading.texts["last"] - reading.texts["first"])
        hashes.append(reading.features.astype(np.uint32))
    return np.concatenate(sizes).cumsum(), np.concatenate(hashes)


def words(text: str, settings: FeatureSettings = DEFAULT_SETTINGS) -> list[str]:
    """The words of a text, normalised and in lower case."""
    return [token.normalised for token in new_reader(settings).tokens(text) if token.kind == features.WORD]
