import csv
import gzip
import io
import json
import os
import sys
import tracemalloc

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sms_agent.files import FileError, MessageReader, ReadOptions, source

ROWS = [
    ("ham", "See you at 5, café by the station; bring “it”"),
    ("spam", 'WIN £500 now! Reply "YES" to 80000'),
    ("ham", "two lines\nof text"),
    ("spam", "Your parcel is held at example.test/p"),
]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def as_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def read(tmp_path):
    def read(content, name="messages.csv", labelled=True, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reader = MessageReader([path], ReadOptions(**options), labelled=labelled)
        read.chunks = list(reader)
        read.summary = reader.summaries[0]
        if not labelled:
            return [text for chunk in read.chunks for text in chunk.texts]
        return [row for chunk in read.chunks for row in zip(chunk.labels, chunk.texts, strict=True)]

    return read


TABLE = [("label", "text"), *ROWS]
FLAGGED = [(int(label == "spam"), text) for label, text in ROWS]
FORMS = {
    "csv": as_csv(TABLE),
    "no header": as_csv(ROWS),
    "text first": as_csv(row[::-1] for row in TABLE),
    "semicolons": as_csv(TABLE, delimiter=";"),
    "tabs": as_csv(TABLE, delimiter="\t"),
    "Excel's CSV": as_csv(TABLE).encode("cp1252"),
    "Excel's UTF-8 CSV": as_csv(TABLE).encode("utf-8-sig"),
    "Excel's Unicode text": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "Excel for the Mac": as_csv(TABLE, lineterminator="\r", quoting=1),
    "separator hint": "sep=;\n" + as_csv(TABLE, delimiter=";"),
    "title": as_csv([("Messages",), (), ("Exported", "1 May"), *TABLE]),
    "title and no header": as_csv([("Messages",), *ROWS]),
    "index column": as_csv([("", "label", "text"), *((i, *row) for i, row in enumerate(ROWS))]),
    "index column, flags and no header": as_csv((i, *row) for i, row in enumerate(FLAGGED)),
    "empty rows": as_csv([*TABLE[:2], (), ("", ""), *TABLE[2:], ()]),
    "unknown names": as_csv([("Klasse", "Inhalt"), *ROWS]),
    "flags under spam": as_csv([("spam", "text"), *FLAGGED]),
    "two files joined": as_csv(TABLE[:3]) + as_csv([TABLE[0], *TABLE[3:]]),
    "gzip": gzip.compress(as_csv(TABLE).encode()),
    "json lines": as_json_lines({"label": label, "category": "ads", "text": text} for label, text in ROWS),
    "json booleans": as_json_lines({"Body": text, "is_spam": bool(flag)} for flag, text in FLAGGED),
    "labelled decisions": as_json_lines(
        {"verdict": "ham", "label": label, "message": {"text": text}} for label, text in ROWS
    ),
    "xlsx": as_workbook(Notes=[["About this export"]], Data=[["SMS"], [], ("class", "sms"), *FLAGGED]),
    "gzipped xlsx": gzip.compress(as_workbook(Data=TABLE)),
}


@pytest.mark.parametrize("name", ["messages.csv", "messages"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_messages(read, form, name):
    assert read(FORMS[form], name) == ROWS
    assert read.summary.labels == {"ham": 2, "spam": 2}


@pytest.mark.parametrize("form", FORMS)
def test_labelled_files_can_be_read_for_their_texts_alone(read, form):
    assert read(FORMS[form], labelled=False) == [text for _, text in ROWS]


@pytest.mark.parametrize(
    ("name", "options", "ham", "spam"),
    [
        ("train/SMSSpamCollection", {}, 4827, 747),
        ("train/chua.jsonl", {}, 911, 706),
        ("as-published/kaggle-spam.csv", {}, 4825, 747),
        ("as-published/Dataset_5971.csv", {}, 4844, 1127),
        ("as-published/TurkishSMSCollection.csv", {}, 2215, 2536),
        ("as-published/dataset_sms_spam_v1.csv", {"spam_labels": ("1", "2")}, 569, 574),
    ],
)
def test_published_corpora_give_their_published_counts(read, corpora, name, options, ham, spam):
    read((corpora / name).read_bytes(), os.path.basename(name), **options)
    assert read.summary.labels == {"ham": ham, "spam": spam}
    assert not read.summary.skipped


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


def test_skipped_rows_are_listed_with_their_lines(read):
    rows = read(f'label,text\nham,"a\nb"\n\nspam,\n,hello there\nham,{"x" * 40_001}\nspam,win\n')
    assert rows == [("ham", "a\nb"), ("spam", "win")]
    assert list(read.chunks[0].lines) == [2, 8]
    assert sorted(read.summary.details()) == [
        "skipped 1 (empty): line 4",
        "skipped 1 (longer than 40,000 characters): line 7",
        "skipped 1 (no label): line 6",
        "skipped 1 (no text): line 5",
    ]


def test_bad_json_lines_are_listed_and_half_an_emoji_is_read(read):
    content = '{"text": "cut \\ud83d", "id": 7, "from": 4477}\n{"text": \n[1]\n{"text": null, "id": 9}\n'
    assert read(content, "a.jsonl", labelled=False) == ["cut \ud83d"]
    assert (read.chunks[0].ids, read.chunks[0].senders) == (["7"], ["4477"])
    assert read.summary.details() == [
        "skipped 2 (not a JSON object): lines 2, 3",
        "skipped 1 (no text): line 4",
    ]


def test_a_json_field_that_the_first_records_lack_is_still_found(read):
    records = [{"text": "hello there"}] * 1000 + [{"text": "Your code is 1234", "sender": "Bank"}]
    read(as_json_lines(records), "a.jsonl", labelled=False)
    assert read.chunks[0].senders == [""] * 1000 + ["Bank"]


def test_a_bad_json_line_leaves_its_neighbours_records_as_they_were(read):
    exact = '{"text":"café","price":0.10,"account":12345678901234567.89}'
    read(f'{exact}\n\n{exact},\n{{"text": "a\tb"}}\n', "a.jsonl", labelled=False)
    assert read.chunks[0].records == [exact, exact, r'{"text": "a\tb"}']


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


@settings(max_examples=100)
@given(
    text=st.text(st.characters(codec="utf-8", min_codepoint=0xA1, exclude_categories=["Z", "Cf"]), min_size=1)
)
def test_utf_8_is_read_as_utf_8_however_messy(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "messy"
    path.write_text(text, encoding="utf-8")
    assert next(iter(MessageReader([path]))).texts == [text]


def test_a_first_row_that_is_taken_for_a_header_on_no_known_name_is_pointed_out(read):
    assert read("spma,win now\nham,hi there\n") == [("ham", "hi there")]
    assert read.summary.details() == ["took line 1 for a header"]


def test_a_workbooks_rows_keep_their_numbers_when_the_table_is_offset(read):
    read(as_workbook(A=[[], [], [None, "label", "text"], [None, "ham", 1234], [None, "spam", "win"]]))
    assert (list(read.chunks[0].lines), read.chunks[0].texts) == ([4, 5], ["1234", "win"])


def test_a_one_column_csv_has_its_header_and_quotes_taken_off(read):
    assert read('message\n"a, b"\nc, d\nok\n', labelled=False) == ["a, b", "c, d", "ok"]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["HAM", " Smishing ", "TRUE", "0.0", "Not spam", "ｓｐａｍ."], {}, "hsshhs"),
        (["0", "1", "2"], {"spam_labels": ("1", "2")}, "hss"),
        (["0", "1"], {"spam_labels": ("0",)}, "sh"),
        (["keep", "bin", "Keep"], {"spam_labels": ("bin",)}, "hsh"),
        (["otp", "chat", "promo"], {"spam_labels": ("promo",), "ham_labels": ("otp", "chat")}, "hhs"),
    ],
)
def test_spellings_of_labels(read, cells, options, expected):
    rows = read(as_csv([("label", "text"), *((cell, "some text") for cell in cells)]), **options)
    assert "".join(label[0] for label, _ in rows) == expected


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("label,text\n0,a b\n1,c d\n2,e f\n", {}, r"line 4 has an unknown label: '2'.*--spam-labels"),
        ("spma,win a big prize now\nham,hi there\nham,ok then\n", {}, "line 1 has an unknown label"),
        ("label,text\nham,a\nhma,b\n", {"spam_labels": ("bin",)}, "unknown label: 'hma'"),
        ("label,text\nhma,a\nham,b\n", {"spam_labels": ("bin",)}, "unknown label: 'hma'"),
        ("label,text,body\nham,hello there,good day\n", {}, "any of 'text', 'body'.*--text-column"),
        ("label,class,text\nham,spam,hello\n", {}, "any of 'label', 'class'.*--label-column"),
        ("text,delivered\nhello there,1\nbye now,0\n", {}, "no label column.*--label-column"),
        ("id,label,sender\n1,ham,Some Bank\n", {}, "no text column"),
        ("label,text\nham,a\n", {"text_column": "body"}, "matches no column. There are: 'label', 'text'"),
        ("label,text\n", {}, "no labelled messages"),
        ("label,text\nham,hello\n".encode("utf-16-le"), {}, "--file-encoding utf-16-le"),
        ("", {}, "no labelled messages"),
        ('[{"label": "ham", "text": "a"}]', {}, "JSON array"),
        (("label,text\n" + "ham,Привет, как дела у тебя\n" * 9).encode("cp1251"), {}, "--file-encoding"),
        (("label,text\n" + "spam,恭喜您中奖了，请点击链接领取\n" * 9).encode("gbk"), {}, "--file-encoding"),
        (b"label,text\nham,ok\nham,\xa3\n", {"file_encoding": "utf-8"}, "line 3 is not utf-8"),
        ("label,text\nham,ok\n", {"file_encoding": "hex"}, "not a text encoding"),
        (gzip.compress(as_csv(TABLE).encode())[:-20], {}, "cut short"),
        (as_workbook(A=TABLE, B=TABLE), {}, "'A', 'B'.*--sheet"),
        (as_workbook(A=TABLE)[:200], {}, "not a workbook"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_what_cannot_be_settled_stops_with_the_cause(read, content, options, cause):
    with pytest.raises(FileError, match=f"messages.csv: .*{cause}"):
        read(content, **options)


def test_options_override_what_would_be_found(read):
    content = "label,class,text,note\nham,spam,hello,Привет\n".encode("cp1251")
    assert read(content, label_column="CLASS", text_column="4", file_encoding="cp1251") == [
        ("spam", "Привет")
    ]
    assert read(as_workbook(A=TABLE, B=TABLE[:2]), sheet="B") == ROWS[:1]
    assert read("ham\ta\n", labelled=False, file_format="lines") == ["ham\ta"]


def test_a_line_without_end_is_refused(read):
    with pytest.raises(FileError, match="line 1 is longer than the limit"):
        read("word " * 1_000_000)


def test_a_missing_file_is_named_before_any_is_read(tmp_path):
    with pytest.raises(FileError, match="absent: there is no such file"):
        MessageReader(["-", tmp_path / "absent"])


def test_a_live_pipe_is_answered_before_it_closes(monkeypatch):
    read_end, write_end = os.pipe()
    with open(read_end) as stdin, open(write_end, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        chunks = iter(MessageReader(["-"], live=True))
        for text in ("first message", "second café"):
            pipe.write(text.encode() + b"\n")
            assert next(chunks).texts == [text]


@settings(max_examples=60)
@given(
    texts=st.lists(st.text('ab ,;"\n\té恭😀', min_size=1).filter(str.strip), max_size=30),
    separator=st.sampled_from(",;"),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
    block=st.integers(64, 200),
)
def test_any_texts_survive_csv_wherever_the_blocks_end(tmp_path_factory, texts, separator, encoding, block):
    rows = [("ham", "hello there"), *(("spam", text) for text in texts)]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(as_csv([("label", "text"), *rows], delimiter=separator).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "HEAD_BYTES", block)
        patch.setattr(source, "BLOCK_BYTES", block)
        chunks = list(MessageReader([path], ReadOptions(file_encoding=encoding), labelled=True))
    assert [text for chunk in chunks for text in chunk.texts] == [text for _, text in rows]


@settings(max_examples=200)
@given(
    content=st.binary() | st.text('ham1,;\t"\r\n{}: text').map(str.encode),
    name=st.sampled_from(["a", "a.csv", "a.jsonl"]),
    labelled=st.booleans(),
)
def test_any_bytes_give_messages_or_a_clear_error(tmp_path_factory, content, name, labelled):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    try:
        texts = [text for chunk in MessageReader([path], labelled=labelled) for text in chunk.texts]
    except FileError as error:
        texts = [str(error)]
    assert all(text.strip() for text in texts)


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "HEAD_BYTES", 1 << 14)
    monkeypatch.setattr(source, "BLOCK_BYTES", 1 << 14)
    path = tmp_path / "long.csv"
    path.write_text("label,text\n" + f'ham,"{"word, " * 30}"\n\n' * 30_000)
    tracemalloc.start()
    try:
        assert sum(len(chunk.texts) for chunk in MessageReader([path], labelled=True)) == 30_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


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
