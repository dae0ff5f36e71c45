"""What an account or an entrant may be called: PRECIS (RFC 8264) says what a name can hold."""

import re
from collections.abc import Iterable
from functools import cache
from unicodedata import category, combining, normalize

from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]
from precis_i18n import get_profile

from diam_arena.bots.builtin import BUILTIN
from diam_arena.site.refusals import Refusal

LONGEST_NAME = 40
USERNAME_VALIDATORS: list[object] = []
"""What allauth checks besides `checked_username`. Its default refuses the vowel signs of many scripts."""
_NICKNAME, _USERNAME = get_profile("NicknameCasePreserved"), get_profile("UsernameCasePreserved")
# PRECIS takes the empty Braille pattern for a symbol, though it is drawn as a space.
_BLANK = "\u2800"


def folded(text: str) -> str:
    """Spell a text for searching, without case and accents, so that "zoe" finds "Zoë"."""
    return "".join(letter for letter in normalize("NFKD", text).casefold() if not combining(letter))


@cache
def _prototypes() -> dict[int, str]:
    """Map each character to the one that stands for all its look-alikes, which is linked to the most."""
    return {
        ord(letter): max(letter, *(each["c"] for each in alike), key=lambda c: (len(confusables_data[c]), c))
        for letter, alike in confusables_data.items()
        if len(letter) == 1
    }


def _looks(name: str) -> set[str]:
    """Return how a name looks as written and in lower case, since "I" looks like "l" and "i" does not."""
    letters = normalize("NFKD", name)
    return {each.translate(_prototypes()).casefold() for each in (letters, letters.casefold())}


def is_among(name: str, names: Iterable[str]) -> bool:
    """Whether a name could be mistaken for one of `names`."""
    own = _looks(name)
    return any(own & _looks(each) for each in names)


def is_address(name: str) -> bool:
    """Whether an account's name may be an e-mail address, which no table shows."""
    return "@" in name


def checked_name(text: str) -> str:
    name = " ".join(text[: 10 * LONGEST_NAME].replace(_BLANK, " ").split())
    try:
        name = name and _NICKNAME.enforce(name)
    except UnicodeEncodeError as error:
        # The profile names the character as it is once normalised, and not as it was typed.
        found = error.object[error.start]
        typed = next((each for each in name if found in normalize("NFKC", each)), found)
        raise Refusal(
            f"That name holds U+{ord(typed):04X}, which cannot be seen or is no letter.",
            "Type it again, without that character.",
        ) from None
    if not 1 <= len(name) <= LONGEST_NAME or category(name[0]).startswith("M"):
        raise Refusal(f"A name has from 1 to {LONGEST_NAME} characters that can be seen.", "Choose another.")
    if is_among(name.partition(":")[0], BUILTIN):
        raise Refusal(f'"{name}" is kept for a house bot.', "Choose another name.")
    return name


def checked_username(text: str) -> str:
    name = checked_name(text)
    try:
        # PRECIS allows all of ASCII's punctuation.
        if not re.search(r"(?![\w.@+-])[ -~]", name):
            return _USERNAME.enforce(name)
    except UnicodeEncodeError:
        pass
    raise Refusal("An account's name has only letters, digits and . @ + - _ in it.", "Choose another.")
