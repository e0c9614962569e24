import pytest

from tests.agent.console.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page
