"""The image's own steps, without Docker: compile in advance, then start from a copy of the cache."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.deploy.programs import DEPLOY, ROOT, output_of, program

ONLY_TO_UPGRADE_A_FILE = {"_fill_campaign_keys", "_uncount"}


def test_the_entry_point_starts_without_compiling(tmp_path):
    prefix = tmp_path / "sms"
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(DEPLOY / "image" / "entrypoint.sh", prefix / "bin" / "entrypoint")
    shutil.copy(DEPLOY / "image" / "processor.sh", prefix / "bin")
    (prefix / "bin" / "sms-agent").symlink_to(Path(sys.executable).with_name("sms-agent"))
    building = {"NUMBA_CACHE_DIR": str(prefix / "kernel")}
    compiling = '. image/processor.sh && "$0" image/compile_kernel.py'
    output_of(program("sh"), "-c", compiling, sys.executable, env=building)

    sources = "".join(path.read_text() for path in (ROOT / "agent").rglob("*.py"))
    cached = " ".join(path.name for path in prefix.rglob("*.nbi"))
    missing = {name for name in re.findall(r"@entry\ndef (\w+)", sources) if f".{name}_" not in cached}
    assert missing <= ONLY_TO_UPGRADE_A_FILE

    running = {"NUMBA_CACHE_DIR": str(tmp_path / "tmp" / "kernel"), "NUMBA_DEBUG_CACHE": "1"}
    said = output_of(program("sh"), prefix / "bin" / "entrypoint", "explain", "See you at six", env=running)
    assert "data loaded from" in said
    assert "data saved to" not in said


def test_scripts_keep_their_line_ends_in_any_clone():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a clone")
    scripts = sorted(DEPLOY.rglob("*.sh"))
    assert output_of("git", "check-attr", "eol", *scripts).count("eol: lf") == len(scripts) > 0
