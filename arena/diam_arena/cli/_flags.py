"""Gives a command its flags from the settings model."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from diam_arena.settings import OPTIONS, flag_of, several_texts

Command = Callable[..., None]
Flags = dict[str, Any]
"""The settings that were given on the command line, as written. `Settings.parse` reads them."""

LIMITS = ("move_time", "clock", "start_time", "memory")
GUARDS = ("contest", "sandbox", "packages", "build_network")
BUILDING = ("build_time", "offline")


def with_settings(*only: str, without: tuple[str, ...] = (), **help_of: str) -> Callable[[Command], Command]:
    """Replace a command's `flags` parameter with a flag for each setting, or for `only` some.

    A keyword gives that setting another help text, which must state the default.
    """
    names = [name for name in only or OPTIONS if name not in without]

    def decorate(function: Command) -> Command:
        def command(**values: Any) -> None:
            given = {name: values.pop(name) for name in names}
            function(flags={name: value for name, value in given.items() if value is not None}, **values)

        own = [each for each in inspect.signature(function).parameters.values() if each.name != "flags"]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own]
        parameters += [_parameter(name, help_of.get(name)) for name in names]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__doc__ = function.__doc__
        return command

    return decorate


def _parameter(name: str, text: str | None) -> inspect.Parameter:
    option = OPTIONS[name]
    text = text or option.help + (f"  [default: {option.default}]" if option.default else "")
    flag = typer.Option(flag_of(name), metavar=option.metavar or None, help=text, show_default=False)
    kind: Any = Annotated[str | None, flag] if option.metavar else Annotated[bool | None, flag]
    if option.parse is several_texts:
        kind = Annotated[list[str] | None, flag]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
