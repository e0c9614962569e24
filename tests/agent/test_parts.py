from sms_agent.parts import REMEMBERED_SECONDS, Joiner, Part, Piece


def piece(text, recipient="+1"):
    """`a2` is the second of two parts of message a."""
    return Piece("Shop", recipient, None, Part("7", int(text[1]), 2), text)


def joined(*texts):
    """The text that each part is judged on. A number stands for that many seconds, after which nothing waits."""
    joiner, now, added = Joiner(), 0, []
    for text in (*texts, 1):
        if isinstance(text, str):
            added.append((joiner.add(piece(text), now), piece(text)))
        else:
            joiner.close_older(now, now)
            now += text
    return [gathering.whole_of(part).text for gathering, part in added]


def test_parts_are_joined_in_any_order_and_however_often_they_come():
    assert set(joined("a2", "a2", "a1", "a1", 1, "a2")) == {"a1a2"}


def test_a_late_part_finds_the_others_for_a_while():
    assert joined("a1", 5, "a2") == ["a1", "a1a2"]
    assert joined("a1", REMEMBERED_SECONDS, "a2") == ["a1", "a2"]


def test_a_reference_that_comes_round_again_starts_another_message():
    assert joined("a1", "a2", "b2", "b1") == ["a1a2", "a1a2", "b1b2", "b1b2"]
    assert joined("a1", "b1", "b2") == ["a1", "b1b2", "b1b2"]
    assert joined("a1", "a2", "a2", "b1", "a1", "b2") == ["a1a2", "a1a2", "a1a2", "b1b2", "a1a2", "b1b2"]
    assert joined("a1", "a2", "a1", "b2")[2:] == ["a1b2", "a1b2"]


def test_another_recipients_parts_are_another_message():
    joiner = Joiner()
    assert joiner.add(piece("a1"), 0) is not joiner.add(piece("a2", "+2"), 0)
    assert len(joiner) == 2
