"""Compares a name in a download with one in a gradebook. Each platform changes names on their way."""

import html
import re
import unicodedata

# Moodle escapes a group's name as HTML, and then drops the & that a file's name may not hold.
_ESCAPE = re.compile(r"&?(?:amp|quot|lt|gt|#0?3[49]);")
_NOT_IN_FILES = re.compile(r"""[&<>"`|':\\/*?]""")
_LOST_LETTER = re.compile("[?\ufffd]")


def plain(text: str) -> str:
    """Spell `text` for comparing, without what spelling and file names do to it."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", text).casefold() if letter.isalnum())


def group_key(name: str) -> str:
    """Spell a group's name as Moodle's zip does. No more is dropped, since `C++` and `C#` are two groups."""
    name = _ESCAPE.sub("", re.sub(r"</?[a-zA-Z][^<>]{0,200}>", "", name[:300]))
    name = _NOT_IN_FILES.sub("", unicodedata.normalize("NFC", name).replace("_", " "))
    # Windows drops a full stop at the end of a folder's name.
    return " ".join(name.split()).rstrip(". ")


def spellings(name: str) -> set[str]:
    """Return a person's name in each order that starts with one of its words, as `plain` spells it."""
    words = _words(name)
    return {"".join(words[at:] + words[:at]) for at in range(len(words))}


def is_same_person(sent: str, listed: str) -> bool:
    if "".join(_words(sent)) in spellings(listed):
        return True
    # A spreadsheet saves a letter that its code page lacks as a question mark.
    pieces = _LOST_LETTER.split(listed[:200])
    return len(pieces) > 1 and bool(re.fullmatch(".".join(map(re.escape, pieces)), sent))


def is_within(sent: str, listed: str) -> bool:
    """Say whether one name is the other and more, such as a middle name or an older Moodle's `Group-`."""
    ours, theirs = set(_words(sent)), set(_words(listed))
    after = (sent[at + 1 :] for at, letter in enumerate(sent) if letter == "-")
    is_nested = len(ours & theirs) > 1 and (ours <= theirs or theirs <= ours)
    return is_nested or any(is_same_person(rest, listed) for rest in after)


def comment_key(comment: str) -> str:
    """Spell a comment as it comes back from Moodle, which rewrites its HTML."""
    return plain(html.unescape(re.sub(r"<[^<>]{0,200}>", "", comment)))


def _words(name: str) -> list[str]:
    words = map(plain, re.split(r"[\s,_]+", _ESCAPE.sub("", name[:200])))
    return [word for word in words if word]
