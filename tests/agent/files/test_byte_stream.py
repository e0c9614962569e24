"""Bytes into text: encodings, blocks, pipes and limits."""

import os
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sms_agent.files import FileError, MessageReader, ReadOptions, byte_stream
from tests.agent.files.exports import as_csv


@settings(max_examples=100)
@given(
    text=st.text(st.characters(codec="utf-8", min_codepoint=0xA1, exclude_categories=["Z", "Cf"]), min_size=1)
)
def test_utf_8_is_read_as_utf_8_however_messy(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "messy"
    path.write_text(text, encoding="utf-8")
    assert next(iter(MessageReader([path]))).texts == [text]


def test_a_line_without_end_is_refused(read):
    with pytest.raises(FileError, match="line 1 is longer than the limit"):
        read("word " * 1_000_000)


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
        patch.setattr(byte_stream, "HEAD_BYTES", block)
        patch.setattr(byte_stream, "BLOCK_BYTES", block)
        chunks = list(MessageReader([path], ReadOptions(file_encoding=encoding), labelled=True))
    assert [text for chunk in chunks for text in chunk.texts] == [text for _, text in rows]


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(byte_stream, "HEAD_BYTES", 1 << 14)
    monkeypatch.setattr(byte_stream, "BLOCK_BYTES", 1 << 14)
    path = tmp_path / "long.csv"
    path.write_text("label,text\n" + f'ham,"{"word, " * 30}"\n\n' * 30_000)
    tracemalloc.start()
    try:
        assert sum(len(chunk.texts) for chunk in MessageReader([path], labelled=True)) == 30_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()
