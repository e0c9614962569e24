import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import caching

from sms_agent import SpamFilter
from sms_agent.machine import entry

ROOT = Path(__file__).parents[3]


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_any_text_is_safe_with_bounds_checks_on(tmp_path):
    assert (
        python("-m", "tests.agent.machine.bounds", NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(tmp_path)) == ""
    )


def test_the_same_source_gives_the_same_features_as_plain_python():
    compiled, plain = (
        json.loads(python("-m", "tests.agent.machine.outcome", NUMBA_DISABLE_JIT=off)) for off in "01"
    )
    assert plain["read"] == compiled["read"]
    assert plain["signals"] == compiled["signals"]
    assert plain["probability"] == pytest.approx(compiled["probability"], abs=1e-4)


def test_a_second_process_compiles_nothing():
    SpamFilter.starter().classify(["warm"])
    program = (
        "from sms_agent import SpamFilter; from sms_agent.model.verdicts import _decide;"
        "from sms_agent.text.extraction import extract; SpamFilter.starter().classify(['x']);"
        "print([len(kernel.stats.cache_misses) for kernel in (extract, _decide)])"
    )
    assert python("-c", program) == "[0, 0]\n"


def test_a_first_start_says_that_it_is_compiling_and_a_second_does_not(tmp_path):
    command = [sys.executable, "-m", "sms_agent", "classify", "See you at six"]
    first, second = (
        subprocess.run(
            command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, capture_output=True, text=True
        )
        for _ in range(2)
    )
    assert first.stderr.count("Compiling the filter") == 1
    assert second.stderr == ""
    assert json.loads(first.stdout) == json.loads(second.stdout)


def test_compiling_leaves_the_collector_on():
    assert entry(lambda number: 2 * number)(21) == 42
    assert gc.isenabled()


def test_code_still_runs_with_nowhere_to_cache_it(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert entry(lambda number: number + 1)(41) == 42
