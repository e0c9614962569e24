import pytest

from sms_agent.files import MessageReader, ReadOptions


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
