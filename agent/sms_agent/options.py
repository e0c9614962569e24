"""Declares a setting once, and reads it from the command line, the environment or a TOML file.

A setting is a field of a frozen dataclass. `sasl_username` is `--sasl-username`, `SMS_AGENT_SASL_USERNAME`
and `sasl-username = "..."`, in that order of precedence. A field that is itself such a dataclass brings in
all its settings, which is how commands share them.
"""

import argparse
import dataclasses
import types
import typing
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, Literal

from sms_agent.errors import SmsFilterError

VARIABLE_PREFIX = "SMS_AGENT_"
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}


class SettingsError(SmsFilterError):
    """A setting is missing, malformed or at odds with another."""


@dataclass(frozen=True)
class _Declaration:
    help: str
    metavar: str | None = None
    positional: bool = False
    secret: bool = False
    separator: str | None = None
    within: tuple[float, float] | None = None


def option(
    default: Any,
    help: str,
    metavar: str | None = None,
    *,
    secret: bool = False,
    separator: str | None = None,
    within: tuple[float, float] | None = None,
) -> Any:
    """A setting of type str, int, float, bool, Path or Literal, or an optional or a tuple of one.

    A tuple's option can be repeated, and `separator` also splits one value into several. A secret has no
    command-line form, since other users of a machine can read command lines.
    """
    declaration = _Declaration(help, metavar, False, secret, separator, within)
    return dataclasses.field(default=default, repr=not secret, metadata={"setting": declaration})


def argument(help: str, metavar: str, default: Any = MISSING) -> Any:
    """A positional argument: it comes from the command line alone, and is required without a default."""
    declaration = _Declaration(help, metavar, positional=True)
    return dataclasses.field(default=default, metadata={"setting": declaration})


def secret(value: str | None, path: Path | None) -> str | None:
    """A secret setting, from its file if it has one."""
    if path is None:
        return value
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise SettingsError(f"cannot read the secret in {path}: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"the secret in {path} is not UTF-8") from None


@dataclass(frozen=True)
class Setting:
    """One declared field, with its type taken apart."""

    name: str
    owner: type
    kind: Any
    many: bool
    default: Any
    declared: _Declaration

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return VARIABLE_PREFIX + self.name.upper()

    @property
    def choices(self) -> tuple[str, ...]:
        return typing.get_args(self.kind) if typing.get_origin(self.kind) is Literal else ()

    def convert(self, given: object, source: str) -> object:
        if not self.many:
            return self._convert_one(given, source)
        items = given if isinstance(given, list) else [given]
        if separator := self.declared.separator:
            items = [part.strip() for item in items for part in str(item).split(separator) if part.strip()]
        return tuple(self._convert_one(item, source) for item in items)

    def _convert_one(self, given: object, source: str) -> object:
        def refusal(wanted: str) -> SettingsError:
            shown = "" if self.declared.secret else f", not {given!r}"
            return SettingsError(f"{source} must be {wanted}{shown}")

        if isinstance(given, list | dict):
            raise refusal("a single value")
        text = str(given)
        if self.kind is bool or self.choices:
            known = {choice.lower(): choice for choice in self.choices} or _BOOLEANS
            if text.lower() not in known:
                raise refusal("one of " + ", ".join(self.choices or ("true", "false")))
            return known[text.lower()]
        if self.kind is Path:
            return Path(text).expanduser()
        try:
            value = self.kind(text)
        except ValueError:
            raise refusal("a whole number" if self.kind is int else "a number") from None
        if (within := self.declared.within) and not within[0] <= value <= within[1]:
            raise refusal(f"from {within[0]} to {within[1]}")
        return value


def settings_of(group: type) -> Iterator[Setting]:
    """Every setting of a dataclass and of the dataclasses in it."""
    for field, kind in _typed_fields(group):
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            yield from settings_of(kind)
            continue
        if typing.get_origin(kind) in (types.UnionType, typing.Union):
            kind = typing.get_args(kind)[0]
        many = typing.get_origin(kind) is tuple
        kind = typing.get_args(kind)[0] if many else kind
        yield Setting(field.name, group, kind, many, field.default, field.metadata["setting"])


def add_to_parser(parser: argparse.ArgumentParser, group: type) -> None:
    """Each dataclass inside `group` is a section of the help, headed by its docstring's first line."""
    sections: dict[type, argparse._ActionsContainer] = {group: parser}
    for setting in settings_of(group):
        if setting.owner not in sections:
            title = (setting.owner.__doc__ or "").splitlines()[0].rstrip(".")
            sections[setting.owner] = parser.add_argument_group(title)
        if not setting.declared.secret:
            _add_argument(sections[setting.owner], setting)


def build[T](
    group: type[T], arguments: Mapping[str, object], environ: Mapping[str, str], file: Mapping[str, object]
) -> T:
    """Fill in `group` from the three sources. An empty variable counts as unset."""
    values: dict[str, object] = {}
    for setting in settings_of(group):
        sources = [(arguments.get(setting.name), setting.flag)]
        if not setting.declared.positional:
            sources.append((environ.get(setting.variable) or None, setting.variable))
            sources.append((file.get(setting.name), f"{setting.flag[2:]} in the settings file"))
        for given, source in sources:
            if given is not None and given != []:
                values[setting.name] = setting.convert(given, source)
                break
    return _assemble(group, values)


def _typed_fields(group: type) -> Iterator[tuple[dataclasses.Field[Any], Any]]:
    hints = typing.get_type_hints(group)
    return ((field, hints[field.name]) for field in dataclasses.fields(group))


def _assemble[T](group: type[T], values: Mapping[str, object]) -> T:
    chosen: dict[str, object] = {}
    for field, kind in _typed_fields(group):
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            chosen[field.name] = _assemble(kind, values)
        elif field.name in values:
            chosen[field.name] = values[field.name]
    return group(**chosen)


def _add_argument(section: argparse._ActionsContainer, setting: Setting) -> None:
    text = setting.declared.help
    if setting.default not in (MISSING, None, "", ()) and setting.default is not False:
        shown = ",".join(map(str, setting.default)) if setting.many else setting.default
        text += f" (default: {shown})"
    text = text.replace("%", "%%")
    metavar = setting.declared.metavar or ("|".join(setting.choices) or None)
    if setting.declared.positional:
        required = setting.default is MISSING
        count = ("+" if required else "*") if setting.many else (None if required else "?")
        section.add_argument(setting.name, nargs=count, metavar=metavar, help=text)
    elif setting.kind is bool:
        section.add_argument(setting.flag, action=argparse.BooleanOptionalAction, help=text)
    else:
        section.add_argument(
            setting.flag, action="append" if setting.many else "store", metavar=metavar, help=text
        )
