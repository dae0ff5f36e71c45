"""The fields in which a competition's or an assignment's form takes its LibraryRule."""

from collections.abc import Mapping
from typing import Any

from django import forms

from diam_arena.bots.builds.library_rules import ANY, EXAMPLES, LibraryRule, as_typed, parse_names
from diam_arena.bots.starters import LANGUAGES

NAMES = {f"{language}_libraries": language for language in EXAMPLES}


class LibrariesField(forms.CharField):
    def __init__(self, language: str) -> None:
        help_text = f"Besides the starter's, like {EXAMPLES[language]}. Or write {ANY}."
        label = f"{LANGUAGES[language]} libraries"
        super().__init__(label=label, help_text=help_text, required=False, max_length=2000)
        self._language = language

    def clean(self, value: Any) -> str:
        try:
            names = parse_names(self._language, super().clean(value))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return as_typed({self._language: names}, self._language)


class LibraryFields(forms.Form):
    rust_libraries = LibrariesField("rust")
    go_libraries = LibrariesField("go")
    java_libraries = LibrariesField("java")
    javascript_libraries = LibrariesField("javascript")


def values_of(rule: LibraryRule) -> dict[str, str]:
    return {name: as_typed(rule, language) for name, language in NAMES.items()}


def rule_in(cleaned: Mapping[str, Any]) -> LibraryRule:
    return {
        language: parse_names(language, cleaned[name]) for name, language in NAMES.items() if cleaned[name]
    }
