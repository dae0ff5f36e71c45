"""A helper program: for each line of JSON with a language and a text, it prints a line with the tokens.

It imports nothing of the arena's, so that it starts quickly.
"""

import json
import re
import sys
from collections import Counter
from functools import cache
from itertools import groupby
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String

# Every bot has these lines, and their order is free.
_IMPORT = re.compile(r"^[ \t]{0,16}(import|from [\w.]{1,99} import|use|using|require\w*|package) .*", re.M)
_WORD = re.compile(r"\w+|\S")
_OPTIONAL = ";{}\\"
_LEAST_REPEATS = 10


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _with_parents(kind: Any) -> set[Any]:
    return set(kind.split())


def tokens(language: str, text: str) -> tuple[list[str], list[int]]:
    """Return the tokens, and the line of each, from 0. A name that its author chose starts with a space."""
    words: list[str] = []
    lines: list[int] = []
    line = 0
    for kind, value in _lexer(language).get_tokens(_IMPORT.sub("", text)):
        kinds = _with_parents(kind)
        if kinds & {Comment, String.Doc} or value.isspace():
            found = []
        elif String in kinds:
            found = [] if words[-1:] == ['"'] else ['"']
        elif Number in kinds:
            found = ["0"]
        elif kinds & {Keyword, Operator.Word, Name.Builtin.Pseudo}:
            found = value.split()
        elif kinds & {Operator, Punctuation}:
            found = [sign for sign in value if sign not in _OPTIONAL and not sign.isspace()]
        else:
            found = [f" {word}" if word.isidentifier() else word for word in _WORD.findall(value)]
        words += found
        lines += [line] * len(found)
        line += value.count("\n")
    return _without_padding(words, lines)


def _without_padding(words: list[str], lines: list[int]) -> tuple[list[str], list[int]]:
    """Drop the lines that a copier can add anywhere to break every fingerprint.

    They are `pass`, one that sets a name that nothing reads, and one that makes up a third of the file.
    """
    rows = {
        line: tuple(words[at] for at in places)
        for line, places in groupby(range(len(words)), lines.__getitem__)
    }
    targets = {line: _assigned(row) for line, row in rows.items()}
    reads = Counter(words) - Counter(targets.values())
    repeats, many = Counter(rows.values()), max(_LEAST_REPEATS, len(rows) / 3)
    kept = [
        (line, row)
        for line, row in rows.items()
        if row != ("pass",) and not (len(row) > 1 and repeats[row] >= many)
        if not targets[line] or reads[targets[line]]
    ]
    return [word for _, row in kept for word in row], [line for line, row in kept for _ in row]


def _assigned(row: tuple[str, ...]) -> str:
    """Return the name that a line like `x = 0`, `int x = 0`, `x := 0` or `x += 1` sets, or else nothing."""
    if "=" not in row or row[(at := row.index("=")) + 1 : at + 2] in (("=",), (">",)):
        return ""
    names = [word for word in row[:at] if word[0] == " "]
    is_plain = all(word[-1].isalnum() or word[-1] in "_:+-" for word in row[:at])
    return names[-1] if names and is_plain else ""


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(tokens(*json.loads(request))), flush=True)
