from sms_agent.stream.history import Entry, undoing
from sms_agent.wire.labels import Feedback, Revert


class Topic(list):
    def say(self, *fields, **more):
        self.append(Entry(len(self), 0, len(self), Feedback(*fields, **more)))

    def revert(self, name, since=0):
        changes = undoing(Revert(name, since, "root"), lambda: self)
        for change in changes:
            self.say(*change.becomes)
        return [change.becomes[:5] for change in changes]


def test_each_text_gets_back_the_label_that_it_had_before():
    topic = Topic()
    topic.say("a", "ham", "ann")
    for text in " a ", "a", "b", "c":
        topic.say(text, "spam", "mal")
    topic.say("c", "ham", "ann")
    assert topic.revert("mal") == [
        ("a", "ham", "root", "staff", None),
        ("b", "forget", "root", "staff", None),
    ]
    assert topic.revert("mal") == []


def test_since_keeps_the_authors_earlier_labels_and_a_forget_is_undone_too():
    topic = Topic()
    topic.say("a", "spam", "mal")
    topic.say("a", "forget", "mal")
    assert [change[:2] for change in topic.revert("mal", since=1)] == [("a", "spam")]


def test_a_reverted_label_does_not_come_back_when_the_one_above_it_is_reverted():
    topic = Topic()
    topic.say("a", "spam", "mal")
    topic.say("b", "spam", "mal")
    topic.say("a", "ham", "ann")
    topic.revert("mal")
    topic.say("c", "spam", "mal")
    topic.say("c", "ham", "ann")
    assert [change[:2] for change in topic.revert("ann")] == [("a", "forget"), ("c", "spam")]


def test_a_restored_label_is_still_its_authors_to_lose():
    topic = Topic()
    topic.say("a", "ham", "ann")
    topic.say("a", "spam", "mal")
    topic.revert("mal")
    assert [change[:2] for change in topic.revert("ann")] == [("a", "forget")]


def test_accounts_and_subscribers_each_have_their_own_history():
    topic = Topic()
    topic.say("a", "ham", "ann")
    topic.say("a", "spam", "mal", account="acme")
    topic.say("a", "spam", "mal", "subscriber")
    topic.say("a", "spam", "sue", "subscriber")
    assert topic.revert("mal") == [
        ("a", "forget", "root", "staff", "acme"),
        ("a", "forget", "mal", "subscriber", None),
    ]
