"""Where a text begins and ends among separators and quotes."""

import pytest

from sms_agent.files import MessageReader


def test_uci_texts_are_exactly_what_follows_the_first_tab(read, corpora):
    content = (corpora / "train/SMSSpamCollection").read_text(encoding="utf-8")
    assert read(content, "uci") == [tuple(line.split("\t", 1)) for line in content.split("\n") if line]


def test_kaggles_spilled_texts_are_joined_and_its_pound_signs_kept(read, corpora):
    texts = read((corpora / "as-published/kaggle-spam.csv").read_bytes(), labelled=False)
    assert [note.count for note in read.summary.mended.values()] == [50]
    assert sum("£" in text for text in texts) > 200


@pytest.mark.parametrize("separator", "\t,")
def test_bare_quotes_swallow_no_rows(read, separator):
    rows = [("ham", '"see you'), ("spam", "win now"), ("ham", 'he is 6 foot 2"'), ("ham", '"Hi" she said')]
    assert read("".join(separator.join(row) + "\n" for row in rows)) == rows


@pytest.mark.parametrize(
    "content",
    [
        "v1,v2,,\nham,well, yes, fine\nspam,win now,,\n",
        "v1,v2,Unnamed: 2,Unnamed: 3\nham,well, yes, fine\nspam,win now,,\n",
        "ham,well, yes, fine\nspam,win now\n",
        "text,label\nwell, yes, fine,ham\nwin now,spam\n",
    ],
)
def test_text_with_unquoted_separators_is_not_cut(read, content):
    assert read(content) == [("ham", "well, yes, fine"), ("spam", "win now")]
    assert "line" in read.summary.details()[0]


def test_text_is_not_cut_when_every_row_has_a_comma_in_it(read):
    assert read("ham,see you soon, ok\nspam,win a prize, now\n")[0] == ("ham", "see you soon, ok")


@pytest.mark.parametrize(
    "lines",
    [
        ["Text, call or write to me", "No, I can't", "1, 2, 3"],
        ["text", "ok"],
        ["hello", "Call, text, message, anything", "see you", "ok, bye"],
        ["hello", "Call, text, message, anything"],
        ["Spam, I think"],
        ["Yes, sure", "No, never"],
        ['"Hello', "a\tb c", 'bye"'],
        ["{not json}", "[PROMO] sale"],
    ],
)
def test_plain_lines_are_never_mistaken_for_a_table(read, lines):
    assert read("\n".join(lines), "messages.txt", labelled=False) == lines


def test_a_one_column_csv_has_its_header_and_quotes_taken_off(read):
    assert read('message\n"a, b"\nc, d\nok\n', labelled=False) == ["a, b", "c, d", "ok"]


def test_stray_quotes_that_join_rows_are_reported(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(
        'id,text,sender\n1,"Hello there,Bob\n2,Your code,Bank\n3,It is 5",Shop\n4,"two\nlines",Al\n'
    )
    reader = MessageReader([str(path)])
    assert sum(len(chunk.texts) for chunk in reader) == 2
    (detail,) = reader.summaries[0].details()
    assert detail.endswith("look like rows; they were read as one text): line 2")


def test_a_quoted_line_break_in_a_middle_column_of_a_tsv_is_one_text(tmp_path):
    path = tmp_path / "export.tsv"
    path.write_text('id\ttext\tsender\n1\thello there\tBob\n2\t"two\nlines"\tAl\n')
    (chunk,) = MessageReader([str(path)])
    assert (chunk.texts, chunk.senders) == (["hello there", "two\nlines"], ["Bob", "Al"])
