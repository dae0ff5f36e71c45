"""A helper program: for each line of JSON with a language and a text, it prints a line with the tokens.

It imports nothing of the arena's, so that it starts quickly.
"""

import json
import re
import sys
from functools import cache
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String

# Every bot has these lines, and their order is free.
_IMPORT = re.compile(r"^[ \t]{0,16}(import|from [\w.]{1,99} import|use|using|require\w*|package) .*", re.M)
_WORD = re.compile(r"\w+|\S")
_OPTIONAL = ";{}\\"


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _with_parents(kind: Any) -> set[Any]:
    return set(kind.split())


def tokens(language: str, text: str) -> tuple[list[str], list[int]]:
    """The tokens, and the line of each, from 0. A name that its author chose starts with a space."""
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
    return words, lines


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(tokens(*json.loads(request))), flush=True)
