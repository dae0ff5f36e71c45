"""Gives back the names that Canvas, a browser or an editor changed on the way."""

import re
from collections import Counter

from diam_arena.submissions.work import Name, Work, is_code

_BROWSER = r" ?\(\d+\)"
# Canvas numbers a name that the student has used before, and after seven tries draws a UUID.
_CANVAS = r"-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_IMPORTS = ("import", "from")
_BUILD_FILES = ("package.json", "pom.xml", "go.mod", "go.sum", "Gemfile")


def original(name: Name, canvas: bool = True) -> Name:
    """Return a file's own name: `bot.py` for `bot-2.py`, `bot (1).py`, `Bot.PY` and `bot.py.txt`."""
    stem, dot, suffix = re.sub(r"(?i)(\.py|\.toml)\.txt$", r"\1", name.name).partition(".")
    if len(stem) < 100:
        stem = re.sub(f"(?<=.)(?:{_BROWSER}{'|' + _CANVAS if canvas else ''}){{1,3}}$", "", stem)
    restored = stem + dot + (suffix.lower() if suffix.lower() in ("py", "toml") else suffix)
    return name.with_name(restored.lower() if restored.lower() in ("bot.py", "bot.toml") else restored)


def restore_names(work: Work, canvas: bool) -> None:
    """Rename each file that alone claims its original name, unless the code uses the changed one."""
    wanted = {name: original(name, canvas and len(name.parts) == 1) for name in sorted(work.files)}
    claims = Counter(wanted.values())
    changed = [(old, new) for old, new in wanted.items() if old != new and claims[new] == 1]
    # Code comes first, since only what is named as code is searched for mentions.
    for old, new in sorted(changed, key=lambda pair: not is_code(pair[1].name))[:50]:
        is_imported = old.stem != new.stem and any(work.mentions(f"{verb} {old.stem}") for verb in _IMPORTS)
        is_quoted = any(work.mentions(old.name + quote) for quote in "'\"")
        is_needed = is_code(new.name) or new.name in _BUILD_FILES or work.mentions(new.name)
        if is_imported or is_quoted or not is_needed:
            continue
        data = work.files.pop(old)
        if work.is_free(new):
            work.note_renaming(old, new)
        work.files[work.renamed.get(old, old)] = data
