"""Counts a training set in folds, so that each message can later be scored by counts that never saw its template."""

from sms_agent.model.counts import count_message, slot_of
from sms_agent.model.table import claim, find, home
from sms_agent.text.compiled import Array, entry, prefetch


@entry
def tally(
    folds: Array, seen: Array, messages: Array, features: Array, spam: Array, fold: Array
) -> tuple[int, int]:
    """Count each text once, under its last label. Returns how many were new and how many changed label.

    A row of `seen` is a text's identity and its fold << 1 | label. A repeat's `fold` is set to the first one's.
    """
    new = changed = 0
    for number in range(len(spam)):
        ahead = min(number + 1, len(spam) - 1)
        prefetch(seen, home(seen, messages[ahead].identity[0]))
        for feature in range(messages[ahead].first, messages[ahead].last):
            prefetch(folds[fold[ahead]], slot_of(folds[0], features[feature]))

        message, label = messages[number], int(spam[number])
        at = find(seen, message.identity[0])
        if claim(seen, at, message.identity[0]):
            new += 1
        else:
            fold[number], old = seen[at, 1] >> 1, seen[at, 1] & 1
            if old == label:
                continue
            changed += 1
            count_message(folds[fold[number]], features, message, old, -1)
        seen[at, 1] = fold[number] << 1 | label
        count_message(folds[fold[number]], features, message, label, 1)
    return new, changed
