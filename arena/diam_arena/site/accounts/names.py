"""What an account or an entrant may be called."""

import re
from collections.abc import Iterable
from unicodedata import category, normalize

from diam_arena.bots.builtin import BUILTIN
from diam_arena.site.refusals import Refusal

LONGEST_NAME = 40


def folded(name: str) -> str:
    """Return a name in a form that ignores letter case and the variants of a letter."""
    return normalize("NFKC", name).casefold()


def is_among(name: str, names: Iterable[str]) -> bool:
    return folded(name) in map(folded, names)


def is_address(name: str) -> bool:
    """Whether an account's name may be an e-mail address, which no table shows."""
    return "@" in name


def checked_name(text: str) -> str:
    name = " ".join(normalize("NFC", text).split())
    if not 1 <= len(name) <= LONGEST_NAME:
        raise Refusal(f"A name has from 1 to {LONGEST_NAME} characters.", "Choose another.")
    if any(category(letter).startswith("C") for letter in name):
        raise Refusal("That name holds a character that cannot be seen.", "Type it again.")
    if folded(name).partition(":")[0] in BUILTIN:
        raise Refusal(f'"{name}" is kept for a house bot.', "Choose another name.")
    return name


def checked_username(text: str) -> str:
    name = normalize("NFKC", checked_name(text))
    if not re.fullmatch(r"[\w.@+-]+", name):
        raise Refusal("An account's name has only letters, digits and . @ + - _ in it.", "Choose another.")
    return name
