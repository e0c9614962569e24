"""Start a broker and a real agent on loopback, stream messages through them, and correct one mistake."""

from dataclasses import dataclass
from pathlib import Path

from sms_agent.demo.signals import interrupt_on_signals
from sms_agent.options import SettingsError, option
from sms_agent.web.settings import read_token, require_extra


@dataclass(frozen=True, kw_only=True)
class Options:
    input: Path | None = option(None, "stream this file of messages instead; - is standard input", "FILE")
    stay: bool = option(False, "keep running until Ctrl-C, with the review console")
    port: int = option(0, "the console's port; 0 takes a free one", "N", within=(0, 65535))
    token: str | None = option(None, "what the console's users must present", secret=True)
    token_file: Path | None = option(None, "holds the console's token; or set SMS_AGENT_TOKEN", "FILE")
    rate: float | None = option(
        None, "messages a second (default: 1,000; a file as fast as it goes)", "N", within=(0.1, 1_000_000)
    )
    model: Path | None = option(None, "a model file (default: the starter model)", "FILE")
    # Not --bootstrap-servers: that variable may well be set, and name a cluster with real traffic.
    send_to: str | None = option(
        None, "start nothing, and only send the messages to sms.inbound on this broker", "HOST:PORT"
    )


def run(options: Options) -> int:
    if options.stay and not options.send_to:
        require_extra()
    if options.stay and options.send_to and options.input:
        raise SettingsError("--stay has no use with both --send-to and --input")
    interrupt_on_signals()

    from sms_agent.demo import tour

    if options.send_to:
        tour.only_send(options.send_to, options.input, options.rate, options.stay)
    else:
        token = read_token(options.token, options.token_file) if options.stay else None
        tour.show(options.input, options.rate, options.model, options.port if options.stay else None, token)
    return 0
