"""The `sms-agent` program.

A command is a module here with a docstring, an `Options` dataclass (see `sms_agent.options`) and
`run(options) -> exit status`. It imports what is slow inside `run`, so that `--help` answers at once.
"""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from sms_agent import logs, options
from sms_agent.errors import SmsFilterError
from sms_agent.options import SettingsError
from sms_agent.settings import Logging

COMMANDS = {
    "run": "filter a Kafka topic, learning from feedback",
    "serve": "judge messages over HTTP, while the sender waits",
    "demo": "watch the filter work, on a broker of its own",
    "classify": "judge messages from arguments, files or standard input",
    "explain": "show the pieces of a message that decided its verdict",
    "send": "write messages to the inbound topic",
    "label": "tell the running agents that a message is ham or spam",
    "labels": "list the labels, or revert one author's",
    "why": "find what became of a message, and what decided it",
    "status": "show topics, lag, agents and the model",
    "export": "write the live model, with its labels, to a file",
    "replay": "send dead letters back to where they came from",
    "console": "review and correct verdicts in a browser",
}
_SOURCES = (
    "Every option can also be a variable (--log-level is SMS_AGENT_LOG_LEVEL) "
    'or a line in the --config file (log-level = "info").'
)


@dataclass(frozen=True)
class Program:
    name: str
    description: str
    commands: Mapping[str, str]
    package: str

    def module(self, command: str) -> ModuleType:
        return importlib.import_module(f"{self.package}.{command}")


AGENT = Program("sms-agent", "A streaming SMS spam filter for Kafka.", COMMANDS, __name__)


@dataclass(frozen=True)
class Invocation:
    command: str
    options: Any
    logging: Logging


def main(argv: Sequence[str] | None = None, program: Program = AGENT) -> int:
    invocation = None
    try:
        invocation = parse(sys.argv[1:] if argv is None else argv, os.environ, program)
        logs.configure(invocation.logging)
        _warn_of_misspelt_variables(os.environ, program, invocation.command)
        status: int = program.module(invocation.command).run(invocation.options) or 0
        sys.stdout.flush()
        return status
    except SmsFilterError as error:
        if invocation and invocation.logging.log_format == "json":
            logging.getLogger(__name__).error("%s", error)
        else:
            lines = map(logs.printable, str(error).split("\n"))
            print(f"{program.name}:", "\n".join(lines), file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Keep Python from failing again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def parse(argv: Sequence[str], environ: Mapping[str, str], program: Program = AGENT) -> Invocation:
    """Turn a command line and an environment into settings, without running anything."""
    command = _program_parser(program).parse_args(argv[:1] or ["--help"]).command
    module = program.module(command)
    parser = argparse.ArgumentParser(
        prog=f"{program.name} {command}", description=module.__doc__, epilog=_SOURCES, allow_abbrev=False
    )
    parser.add_argument("--config", metavar="TOML", help="a file of settings")
    options.add_to_parser(parser, module.Options)
    options.add_to_parser(parser, Logging)
    positionals = [s.declared.metavar for s in options.settings_of(module.Options) if s.declared.positional]
    parser.usage = " ".join(["%(prog)s [options]", *map(str, positionals)])
    _refuse_secrets(argv, module.Options)
    arguments = _parse_arguments(parser, list(argv[1:]))
    path = arguments["config"] or environ.get(options.VARIABLE_PREFIX + "CONFIG")
    file = _read_settings_file(Path(path), program, command) if path else {}
    return Invocation(
        command,
        options.build(module.Options, arguments, environ, file),
        options.build(Logging, arguments, environ, file),
    )


def _refuse_secrets(argv: Sequence[str], group: type) -> None:
    """Before argparse does, since it would repeat the value."""
    flags = {word.partition("=")[0] for word in takewhile("--".__ne__, argv)}
    for setting in options.settings_of(group):
        if setting.declared.secret and setting.flag in flags:
            raise SettingsError(
                f"other users can read a command line: set {setting.variable} or {setting.flag}-file instead"
            )


def _warn_of_misspelt_variables(environ: Mapping[str, str], program: Program, command: str) -> None:
    """Only a warning, since Kubernetes and the other program use the prefix too."""
    prefix = options.VARIABLE_PREFIX
    given = {name.removeprefix(prefix).lower() for name in environ if name.startswith(prefix)} - {"config"}
    for name, close in _unknown(program, given, [command, *program.commands]).items():
        if close:
            meant = prefix + close.upper()
            logging.getLogger(__name__).warning(
                "%s is ignored; did you mean %s?", prefix + name.upper(), meant
            )


def _parse_arguments(parser: argparse.ArgumentParser, words: list[str]) -> dict[str, Any]:
    """Nothing after `--` is an option. Left to itself, argparse forgets a `--` that no positional precedes."""
    cut = words.index("--") if "--" in words else len(words)
    words[cut:] = ["\0" + word for word in words[cut + 1 :]]  # no real argument can hold a NUL

    def unmarked(value: object) -> object:
        if isinstance(value, list):
            return list(map(unmarked, value))
        return value.removeprefix("\0") if isinstance(value, str) else value

    return {name: unmarked(value) for name, value in vars(parser.parse_intermixed_args(words)).items()}


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("sms-filter-agent"))
        parser.exit()


def _program_parser(program: Program) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program.name,
        usage="%(prog)s COMMAND [options]",
        description=f"{program.description}\n\ncommands:\n"
        + "\n".join(f"  {name:10}{summary}" for name, summary in program.commands.items()),
        epilog="'%(prog)s COMMAND --help' lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        suggest_on_error=True,
    )
    parser.add_argument("command", choices=program.commands, metavar="COMMAND", help=argparse.SUPPRESS)
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    return parser


def _read_settings_file(path: Path, program: Program, command: str) -> dict[str, object]:
    """One file serves every command: its top level applies to all, and a table such as [run] to one."""
    import tomllib

    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read the settings file {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from None
    tables = {name: document.pop(name) for name, value in list(document.items()) if isinstance(value, dict)}
    if strangers := set(tables) - set(program.commands):
        raise SettingsError(f"{path}: [{min(strangers)}] is not a command of {program.name}")
    shared, own = (
        {key.replace("-", "_"): value for key, value in table.items()}
        for table in (document, tables.get(command, {}))
    )
    _refuse_unknown(path, program, set(own), [command])
    _refuse_unknown(path, program, set(shared), [command, *program.commands])
    return shared | own


def _refuse_unknown(path: Path, program: Program, names: set[str], commands: Sequence[str]) -> None:
    for name, close in _unknown(program, names, commands).items():
        hint = f"; did you mean {close}?" if close else ""
        raise SettingsError(f"{path}: " + f"there is no setting {name}{hint}".replace("_", "-"))


def _unknown(program: Program, names: set[str], commands: Sequence[str]) -> dict[str, str | None]:
    """The names that none of the commands has, each with the setting that it may stand for."""
    known = {setting.name for setting in options.settings_of(Logging)}
    for command in commands:
        known |= {setting.name for setting in options.settings_of(program.module(command).Options)}
        if names <= known:
            return {}
    from difflib import get_close_matches

    return {name: next(iter(get_close_matches(name, known, 1, 0.75)), None) for name in sorted(names - known)}
