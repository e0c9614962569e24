"""Counts a training set: each text once, under its last label."""

from sms_agent.model.counts import count_message, slot_of
from sms_agent.model.table import claim, find, home
from sms_agent.text.compiled import Array, entry
from sms_agent.text.hashing import LOW32
from sms_agent.text.instructions import prefetch


@entry
def tally(
    counts: Array, texts: Array, templates: Array, messages: Array, features: Array, spam: Array
) -> tuple[int, int, int]:
    """Returns how many texts were new, how many changed label, and how many templates were new.

    A row of `texts` is an identity and its label.
    A row of `templates` is a wording and its spam texts << 32 | ham texts.
    """
    new_texts = changed = new_templates = 0
    for number in range(len(spam)):
        upcoming = messages[min(number + 1, len(spam) - 1)]
        prefetch(texts, home(texts, upcoming.identity[0]))
        prefetch(templates, home(templates, upcoming.wording[0]))
        for feature in range(upcoming.first, upcoming.last):
            prefetch(counts, slot_of(counts, features[feature]))

        message, label = messages[number], int(spam[number])
        at, template = find(texts, message.identity[0]), find(templates, message.wording[0])
        if claim(texts, at, message.identity[0]):
            new_texts += 1
            new_templates += claim(templates, template, message.wording[0])
        elif texts[at, 1] == label:
            continue
        else:
            changed += 1
            count_message(counts, features, message, 1 - label, -1)
            templates[template, 1] -= 1 << (32 * (1 - label))
        texts[at, 1] = label
        count_message(counts, features, message, label, 1)
        templates[template, 1] += 1 << (32 * label)
    return new_texts, changed, new_templates


@entry
def fill_template_sizes(templates: Array, wordings: Array, sizes: Array) -> None:
    """For each wording, how many ham and spam texts were counted."""
    for number in range(len(wordings)):
        both = templates[find(templates, wordings[number]), 1]
        sizes[number, 0], sizes[number, 1] = both & LOW32, both >> 32
