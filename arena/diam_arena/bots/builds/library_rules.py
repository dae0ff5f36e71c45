"""Which libraries a competition or an assignment allows, as an organiser writes it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from diam_arena.bots.builds.manifests import FORMATS
from diam_arena.bots.source import Source
from diam_arena.text import one_line, suggest

ANY = "any"
EXAMPLES = {
    "rust": "rand",
    "go": "golang.org/x/exp",
    "java": "com.google.guava:guava",
    "javascript": "lodash",
}
"""The languages that have a registry, each with a library's name as that spells it."""

LibraryRule = Mapping[str, str | list[str]]
"""For each language, ANY or the libraries besides its starter's. One that is left out has no others."""


def parse_names(language: str, value: object) -> str | list[str]:
    """Read one language's part of a rule, from a list or from words. Raises ValueError."""
    words = value if isinstance(value, list) else [value]
    names = sorted(set(" ".join(map(str, words)).replace(",", " ").split()))
    if [name.lower() for name in names] == [ANY]:
        return ANY
    for name in names:
        if name.lower() in (ANY, "none") or not re.fullmatch(FORMATS[language].name, name[:300], re.ASCII):
            raise ValueError(
                f'"{one_line(name, 60)}" is no library\'s name. Write {ANY} alone, or names with no '
                f"versions, like {EXAMPLES[language]}."
            )
    return names


def parse_rule(value: object) -> LibraryRule:
    """Read a table of languages. Raises ValueError."""
    if not isinstance(value, dict):
        raise ValueError('expected a table, with lines like rust = ["rand"] or go = "any".')
    for language, names in value.items():
        if language not in EXAMPLES:
            cure = "List Python's under packages." if language == "python" else suggest(language, EXAMPLES)
            raise ValueError(f'"{one_line(language, 40)}" has no libraries here. {cure}')
        if not all(isinstance(each, str) for each in (names if isinstance(names, list) else [names])):
            raise ValueError(f'expected "any" or a list of names for {language}.')
    return {
        language: names for language in EXAMPLES if (names := parse_names(language, value.get(language, [])))
    }


def kept_to(source: Source, rule: LibraryRule | None) -> Source:
    """Return a bot whose build may have only the libraries of `rule`, if there is one."""
    if rule is None:
        return source
    return replace(
        source, libraries={each: tuple(rule.get(each, ())) for each in EXAMPLES if rule.get(each) != ANY}
    )


def is_narrower(rule: LibraryRule, earlier: LibraryRule) -> bool:
    """Whether `rule` forbids something that the `earlier` one allowed."""
    return any(
        (now := rule.get(language, [])) != ANY and (names == ANY or not set(names) <= set(now))
        for language, names in earlier.items()
    )


def as_typed(rule: LibraryRule, language: str) -> str:
    names = rule.get(language, [])
    return names if isinstance(names, str) else ", ".join(names)


def in_words(rule: LibraryRule, language: str) -> str:
    if (names := as_typed(rule, language)) == ANY:
        return "any from the registry"
    return f"the starter's, and {names}" if names else "the starter's alone"
