"""Joins the modules and styles of static/ for a page that must be one file.

A browser loads no module from a file's own text, so each module becomes a function that returns its exports.
That takes only two forms of statement, which is all that the modules use: `import { a, b } from "./c.js"`,
and `export` before a `function` or a `const`.
"""

import posixpath
import re
from functools import cache
from pathlib import Path

STATIC = Path(__file__).with_name("static")

_IMPORT = re.compile(r'^import \{([\w\s,]*)\} from "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?function|const) (\w+)", re.MULTILINE)
_TYPES = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)
_STYLE_IMPORT = re.compile(r'^@import "([^"]+)";$', re.MULTILINE)


def read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


@cache
def styles(name: str) -> str:
    """The text of a style sheet, with those that it imports in their places."""
    return _STYLE_IMPORT.sub(lambda found: styles(_beside(name, found[1])), read(name))


@cache
def script(entry: str) -> str:
    """The text of a module, after all that it needs. Raises ValueError for a statement of another form."""
    linked: dict[str, str] = {}
    _link(entry, linked)
    return "const modules = {};\n" + "".join(linked.values())


def _link(name: str, linked: dict[str, str]) -> None:
    def imported(found: re.Match[str]) -> str:
        other = _beside(name, found[2])
        if other not in linked:
            _link(other, linked)
        return f'const {{{found[1]}}} = modules["{other}"];\n'

    source = _TYPES.sub("", read(name))
    exports = ", ".join(found[2] for found in _EXPORT.finditer(source))
    body = _EXPORT.sub(r"\1 \2", _IMPORT.sub(imported, source))
    if other_form := re.search(r"^((import|export)\b|.*(</script|<!--)).*", body, re.MULTILINE):
        raise ValueError(f"{name} cannot be put in a page of one file, because of: {other_form[0]}")
    linked[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'


def _beside(name: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
