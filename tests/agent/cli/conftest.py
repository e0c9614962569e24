import pytest

from tests.agents import command_line


@pytest.fixture
def agent_command(shell, connection, topics):
    def agent_command(command, *arguments, stdin=""):
        return shell("sms-agent", *command_line(command, connection, topics, *arguments), stdin=stdin)

    return agent_command
