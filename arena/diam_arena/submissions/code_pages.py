"""Tells which old code page some names are in. Zips and spreadsheets' files do not say."""

import re
import unicodedata
from itertools import pairwise

# Where two read equally well, the earlier is taken.
ZIP = ("cp850", "cp1252", "cp852", "cp866", "cp1251", "cp1250", "mac_roman", "cp932", "gbk", "cp949")
WINDOWS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gbk", "cp949")

_WORD = re.compile(r"[A-Za-z\x80-\U0010ffff]+")
_PUNCTUATION = "\xa0\xab\xbb\u2013\u2014\u2018\u2019\u201c\u201d\u20ac\u3000\u3001\u30fb\uff08\uff09"
_EAST_ASIAN = {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL"}
_COMMON_ACCENTS = "àáâãäçèéêëíîïñóôõöúüßåøæ"


def likeliest(data: bytes, choices: tuple[str, ...], sample: int = 200_000) -> str:
    """UTF-8 if `data` is valid in it, else the choice under which it looks most like words."""
    oddness = {}
    for encoding in ("utf-8", *choices):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if encoding == "utf-8":
            return encoding
        words = {word for word in _WORD.findall(text[:sample]) if not word.isascii()}
        oddness[encoding] = sum(map(_oddness, words))
    return min(oddness, key=oddness.__getitem__, default="latin-1")


def _oddness(word: str) -> int:
    letters = [letter for letter in word if letter.isalpha()]
    foreign = [letter for letter in letters if not letter.isascii()]
    scripts = {unicodedata.name(letter, "?").split()[0] for letter in letters}
    if scripts & _EAST_ASIAN:
        scripts = scripts - _EAST_ASIAN | {"CJK"}
    score = 6 * sum(not sign.isalpha() and sign not in _PUNCTUATION for sign in word)
    score += 6 * (len(scripts) > 1) + 6 * len(scripts - {"LATIN", "CYRILLIC", "GREEK", "CJK"})
    score += 4 * sum(one.islower() and other.isupper() for one, other in pairwise(letters))
    score += 2 * sum(letter.isupper() for letter in letters[1:] if not word.isupper())
    score += 4 * sum(sign in _PUNCTUATION for sign in word[1:-1] if sign != "\u2019" and sign < "\u3000")
    if scripts == {"LATIN"}:
        score += sum(letter.lower() not in _COMMON_ACCENTS for letter in foreign)
        score += 6 * (len(foreign) > 2 and len(foreign) > 0.7 * len(letters))
    return score + ("CJK" in scripts)
