"""Send the dead letters back to the topics that they came from, once the cause is fixed.

Each is sent once, however often this is run. One that fails again becomes a new dead letter.
"""

from dataclasses import dataclass

from sms_agent.logs import printable
from sms_agent.options import option
from sms_agent.settings import Connection, Delivery, Topics


@dataclass(frozen=True, kw_only=True)
class Options:
    dry_run: bool = option(False, "only count what would be sent")
    connection: Connection
    topics: Topics
    delivery: Delivery


def run(options: Options) -> int:
    from sms_agent.bus import connect
    from sms_agent.stream.replaying import Replay

    with connect(options.connection) as client:
        replay = Replay(client, options.topics, options.delivery)
        if options.dry_run:
            replay.preview()
        else:
            replay.send()
    done = replay.replayed
    causes = ", ".join(f"{printable(cause)} {count:,}" for cause, count in done.sent.most_common())
    verb = "Would replay" if options.dry_run else "Replayed"
    print(f"{verb} {done.sent.total():,} dead letters" + (f": {causes}" if causes else ""))
    if done.foreign:
        print(f"Left out {done.foreign:,} that did not come from these inbound or feedback topics")
    if done.incomplete:
        print(f"Left out {done.incomplete:,} that were cut short and have expired from their topics")
    return 0
