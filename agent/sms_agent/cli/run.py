"""Filter the inbound topic into ham and spam, learning from the feedback topic. Start more to scale out."""

import signal
import threading

from sms_agent.cli.memory import share_one_heap
from sms_agent.settings import AgentSettings

Options = AgentSettings


def run(options: Options) -> int:
    share_one_heap()
    stop = threading.Event()

    def finish(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends it at once, which also loses nothing
        # Not set here: the main thread may have been interrupted while it held the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGTERM, finish)
    signal.signal(signal.SIGINT, finish)

    from sms_agent.stream.assembly import assembled

    with assembled(options, stop) as agent:
        agent.run()
    return 0
