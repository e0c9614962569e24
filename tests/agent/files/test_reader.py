"""Any form of a file gives the same messages, or a refusal with its cause."""

import gzip
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sms_agent.files import FileError, MessageReader
from tests.agent.files.exports import FLAGGED, ROWS, TABLE, as_csv, as_json_lines, as_workbook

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
    "json array": json.dumps([{"label": label, "text": text} for label, text in ROWS]),
    "indented array": json.dumps([{"y": y, "sms": text} for y, text in FLAGGED], indent=2).encode("utf-16"),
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


def test_a_first_row_that_is_taken_for_a_header_on_no_known_name_is_pointed_out(read):
    assert read("spma,win now\nham,hi there\n") == [("ham", "hi there")]
    assert read.summary.details() == ["took line 1 for a header"]


def test_a_workbooks_rows_keep_their_numbers_when_the_table_is_offset(read):
    read(as_workbook(A=[[], [], [None, "label", "text"], [None, "ham", 1234], [None, "spam", "win"]]))
    assert (list(read.chunks[0].lines), read.chunks[0].texts) == ([4, 5], ["1234", "win"])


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
        ('[{"label": "ham", "text": "a"}', {}, "starts as a JSON array"),
        ("label,text\nham,Değerli müşterimiz siparişiniz kargoya verildi\n".encode("cp1254"), {}, "cp1254"),
        ("label,text\nham,Twoja przesyłka została wysłana. Dziękujemy\n".encode("cp1250"), {}, "cp1250"),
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


def test_categories_are_read_only_when_asked_for_and_may_be_the_labels(read):
    content = "category,text,to,account\nphishing,win now,+1555,acme\nnormal,hi there,,\n"
    for options, categories in ({}, None), ({"category_column": "category"}, ["phishing", "normal"]):
        assert read(content, **options) == [("spam", "win now"), ("ham", "hi there")]
        [chunk] = read.chunks
        assert (chunk.categories, chunk.recipients, chunk.accounts) == (
            categories,
            ["+1555", ""],
            ["acme", ""],
        )
    read("kind,class,note\none time code,ham,Your code is 1234\n", category_column="kind")
    assert (read.chunks[0].categories, read.chunks[0].texts) == (["one time code"], ["Your code is 1234"])


def test_a_missing_file_is_named_before_any_is_read(tmp_path):
    with pytest.raises(FileError, match="absent: there is no such file"):
        MessageReader(["-", tmp_path / "absent"])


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
