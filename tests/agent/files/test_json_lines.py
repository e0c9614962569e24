from tests.agent.files.exports import as_json_lines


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
