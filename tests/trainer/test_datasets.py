import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sms_trainer.datasets import DATASETS, fetch
from sms_trainer.errors import TrainerError

CONTENT = b"ham\tsee you at six\nspam\tclaim your prize\n"
STAND_IN = replace(DATASETS["uci"], url="", sha256=hashlib.sha256(CONTENT).hexdigest())


def zipped(content, name="SMSSpamCollection"):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(name, content)
    return out.getvalue()


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200 if server.body else 404)
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.body = 0, zipped(CONTENT)
        server.url = f"http://127.0.0.1:{server.server_port}/sms.zip"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_it_is_downloaded_once_and_again_only_if_the_copy_is_damaged(server, tmp_path):
    paths = [fetch(STAND_IN, tmp_path / "cache", server.url) for _ in range(2)]
    assert (server.requests, paths[1].read_bytes()) == (1, CONTENT)
    paths[0].write_bytes(CONTENT[:-5])
    assert fetch(STAND_IN, tmp_path / "cache", server.url).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (zipped(CONTENT + b"spam\tslipped in\n"), "has SHA-256"),
        (zipped(CONTENT, "other"), "no item named"),
        (b"<html>Sign in to the Wi-Fi</html>", "not a zip file"),
        (b"", "404"),
    ],
    ids=["altered", "other member", "not a zip", "absent"],
)
def test_a_wrong_download_is_named_and_not_kept(server, tmp_path, body, cause):
    server.body = body
    with pytest.raises(TrainerError, match=cause):
        fetch(STAND_IN, tmp_path, server.url)
    assert not list(tmp_path.iterdir())


def test_the_real_collection_has_the_recorded_hash(server, shell, corpora):
    server.body = zipped((corpora / "train/SMSSpamCollection").read_bytes())
    source = "--dataset", "uci", "--dataset-url", server.url, "--dataset-dir", "cache"
    result = shell("sms-trainer", "evaluate", *source, "--json")
    assert (result.json["read"]["ham"], result.json["read"]["spam"]) == (4827, 747)
    assert "Almeida" in result.err
