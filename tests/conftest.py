import logging
from pathlib import Path

import pytest
from hypothesis import settings

from sms_agent import SpamFilter

pytest_plugins = ["tests.brokers", "tests.commands"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    """Or whichever test came first would find a notice of compiling in its output."""
    SpamFilter.starter().warm_up()


@pytest.fixture(scope="session")
def corpora():
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("the SMS corpora are not in ../shared/corpora")
    return folder


@pytest.fixture(autouse=True)
def _logging_as_found():
    """A command run in this process points the log at a captured stream, which closes with its test."""
    root, ours = logging.getLogger(), logging.getLogger("sms_agent")
    handlers, level = root.handlers[:], ours.level
    yield
    root.handlers[:] = handlers
    ours.setLevel(level)
