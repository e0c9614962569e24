"""Answer POST /v1/check with the decisions that the stream would give. Without a broker, it serves the model file."""

import contextlib
from dataclasses import dataclass

from sms_agent.cli.memory import share_one_heap
from sms_agent.options import option
from sms_agent.settings import Connection, Layout, Scoring, Topics
from sms_agent.web.settings import Listening, require_extra
from sms_agent.web.stopping import interrupt_on_sigterm


@dataclass(frozen=True, kw_only=True)
class Options:
    port: int = option(8081, "the port to listen on; 0 takes a free one", "N", within=(0, 65535))
    observe: bool = option(True, "count what it checks as this site's usual traffic, and notice incidents")
    shadow: bool = option(False, "answer ham to everything, and mark what would be blocked")
    listening: Listening
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring


def run(options: Options) -> int:
    require_extra()
    share_one_heap()
    interrupt_on_sigterm()

    from sms_agent.serve.service import Service
    from sms_agent.web.server import listen

    host, token = options.listening.host, options.listening.read_token()
    with contextlib.suppress(KeyboardInterrupt), listen(host, options.port, token) as listener:
        service = Service(
            options.connection,
            options.topics,
            options.layout,
            options.scoring,
            options.observe,
            options.shadow,
        )
        service.run(listener, token, [host, *options.listening.allowed_host])
    return 0
