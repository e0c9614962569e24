import pytest

from sms_agent import SpamFilter


@pytest.fixture
def starter():
    return SpamFilter.starter()
