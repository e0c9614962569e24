"""Public collections, downloaded once and checked against their known hashes."""

import hashlib
import http.client
import io
import os
import urllib.request
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from sms_trainer.errors import TrainerError

TIMEOUT_SECONDS = 30
MAX_BYTES = 20_000_000


@dataclass(frozen=True)
class Dataset:
    url: str  # of a zip archive
    member: str
    sha256: str  # of the member, which outlives any repacking of the archive
    credit: str


DATASETS = {
    "uci": Dataset(
        url="https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip",
        member="SMSSpamCollection",
        sha256="7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d",
        credit="the SMS Spam Collection of Almeida, Gómez Hidalgo and Yamakami (ACM DocEng 2011)",
    )
}


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sms-filter-agent"


def fetch(dataset: Dataset, folder: Path, url: str | None = None) -> Path:
    """The dataset's file in `folder`, downloaded unless a sound copy is there."""
    path = folder / dataset.member
    url = url or dataset.url
    try:
        if path.is_file() and _digest(path.read_bytes()) == dataset.sha256:
            return path
        content = _download(url, dataset.member, path)
        if _digest(content) != dataset.sha256:
            raise TrainerError(
                f"{dataset.member} from {url} has SHA-256 {_digest(content)}, not {dataset.sha256}, "
                "so it was not kept"
            )
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.{os.getpid()}.part")
        partial.write_bytes(content)
        return partial.replace(path)
    except OSError as error:
        raise TrainerError(f"cannot keep {path} ({error.strerror}). Choose another --dataset-dir") from None


def _download(url: str, member: str, path: Path) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            archive = response.read(MAX_BYTES)
        with zipfile.ZipFile(io.BytesIO(archive)) as opened, opened.open(member) as file:
            return file.read(MAX_BYTES)
    except (
        OSError,
        ValueError,
        http.client.HTTPException,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
    ) as error:
        raise TrainerError(
            f"could not get {member} from {url} ({error}). Name a mirror with --dataset-url, "
            f"or put the unzipped file at {path}"
        ) from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
