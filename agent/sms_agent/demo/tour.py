"""The demo, step by step."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path

from rich.console import Console

from sms_agent.bus import TopicReader, connect, partitions_of
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.demo import display, signals
from sms_agent.demo.agent import Agent
from sms_agent.demo.correction import correct_a_mistake
from sms_agent.demo.flood import catch_a_flood
from sms_agent.demo.gateway import Gateway, Inbound, paced, send
from sms_agent.demo.messages import TEMPLATES, traffic
from sms_agent.demo.relay import relayed
from sms_agent.demo.suggestions import program, staying
from sms_agent.files import FileError, MessageReader
from sms_agent.logs import printable
from sms_agent.settings import Connection, Layout, Scoring, Topics

MESSAGES = 3_000
RATE = 1_000.0
_RATE_WHILE_STAYING = 4.0
_TOPICS = Topics()


def show(
    file: Path | None, rate: float | None, model: Path | None, console_port: int | None, token: str | None
) -> None:
    terminal = _terminal()
    messages = _read(file, terminal) if file else islice(traffic(seed=1), MESSAGES)
    with ExitStack() as parts:
        keep = parts.enter_context
        if console_port is not None:
            from sms_agent.web.server import listen

            listener = keep(listen("127.0.0.1", console_port, token))

        display.heading(terminal, "1. Starting a Kafka-compatible broker and an agent")
        with terminal.status("The first start compiles the filter, which takes 10 to 30 s"):
            with signals.postponed():
                bootstrap = keep(relayed(keep(EmbeddedBroker()).port))
                agent = keep(Agent(bootstrap, model))
            agent.await_ready()
        terminal.print(f"The broker is at {bootstrap}, and metrics at http://127.0.0.1:{agent.port}/metrics")
        client = keep(connect(Connection(bootstrap)))
        reader = keep(TopicReader(client, [_TOPICS.ham, _TOPICS.spam, _TOPICS.dead_letter]))
        gateway = Gateway(keep(client.writer()), reader, _TOPICS, agent.check)

        what = printable(str(file)) if file else "model-written messages"
        display.heading(terminal, f"2. Streaming {what} through {_TOPICS.inbound[0]}")
        display.watch(terminal, gateway.stream(paced(messages, rate or (None if file else RATE))))

        display.heading(terminal, f"3. Correcting the agent with a label on {_TOPICS.feedback}")
        display.show_correction(terminal, correct_a_mistake(gateway, TEMPLATES))

        display.heading(terminal, f"4. Catching a flood, with an alert on {_TOPICS.alerts}")
        with TopicReader(client, [_TOPICS.alerts]) as alerts:
            for line in catch_a_flood(gateway, alerts):
                terminal.print(line)
        reader.close()

        if console_port is None:
            terminal.print(f"\nTo review and correct verdicts in a browser: {staying()}", soft_wrap=True)
        else:
            trickle = None if file else paced(traffic(), rate or _RATE_WHILE_STAYING)
            _stay(terminal, listener, token, Connection(bootstrap), model, gateway, agent, trickle)


def only_send(bootstrap: str, file: Path | None, rate: float | None, endless: bool) -> None:
    """Sends no label, so it teaches the agents on that broker nothing."""
    terminal, sent = _terminal(), 0
    messages = _read(file, terminal) if file else islice(traffic(), None if endless else MESSAGES)
    with connect(Connection(bootstrap)) as client, client.writer() as writer, suppress(KeyboardInterrupt):
        partitions_of(client, _TOPICS.inbound)
        for batch in paced(messages, rate or (None if file else RATE)):
            send(writer, _TOPICS, batch)
            sent += len(batch)
    terminal.print(f"Sent {sent:,} messages to {_TOPICS.inbound[0]}")


def _stay(
    terminal: Console,
    listener: socket.socket,
    token: str | None,
    connection: Connection,
    model: Path | None,
    gateway: Gateway,
    agent: Agent,
    trickle: Iterator[list[Inbound]] | None,
) -> None:
    from sms_agent.console.feeds import Feeds
    from sms_agent.console.reviewers import Reviewers
    from sms_agent.console.server import serving

    feeds = Feeds(connection, _TOPICS, Layout(), Scoring(model))
    with suppress(KeyboardInterrupt), serving(listener, feeds, Reviewers(token)) as address:
        display.heading(terminal, f"5. The review console is at {address}")
        terminal.print(
            f'Send your own: {program()} send --bootstrap-servers {connection.bootstrap_servers} "TEXT"\n'
            "Ctrl-C stops everything.",
            soft_wrap=True,
        )
        for batch in trickle or ():
            gateway.send(batch)
        while True:
            agent.check()
            time.sleep(0.5)


def _terminal() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _read(file: Path, terminal: Console) -> Iterator[Inbound]:
    """Reads the first message at once, so that a file that cannot be read is refused before anything starts."""
    messages = _messages_in(MessageReader([file]), terminal)
    first = next(messages, None)
    if first is None:
        raise FileError(f"{file} holds no messages")
    return chain([first], messages)


def _messages_in(reader: MessageReader, terminal: Console) -> Iterator[Inbound]:
    for chunk in reader:
        for row, text in enumerate(chunk.texts):
            message = {"id": (chunk.ids and chunk.ids[row]) or f"line-{chunk.lines[row]}", "text": text}
            yield message | {"sender": chunk.senders[row]} if chunk.senders else message
    for summary in reader.summaries:
        terminal.print(*map(printable, summary.lines()), sep="\n")
