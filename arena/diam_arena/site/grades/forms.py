"""The form for an override."""

from typing import NamedTuple

from django.http import QueryDict

from diam_arena.site.refusals import Refusal


class Change(NamedTuple):
    """One thing that an override can do."""

    label: str
    has_value: bool = True


CHANGES = {
    "extra": Change("Add points, like 5 or -2.5"),
    "points": Change("Set the total, like 80"),
    "late_penalty": Change("Set the late penalty, like 0 or 10%"),
    "late_by": Change("Count as late by, like 3h"),
    "version": Change("Grade another upload, like v2"),
    "entry": Change("Name the program's file, like bot.py"),
    "partner": Change("Share the grade with a partner, by their id"),
    "gradebook_id": Change("Name their row in the gradebook"),
    "replace_grade": Change("Replace this grade in the gradebook"),
    "keep_grade": Change("Keep the gradebook's grade", has_value=False),
}


def override_in(form: QueryDict) -> dict[str, object]:
    """Return the keys of the override that the form asks for."""
    if (key := form.get("change", "")) not in CHANGES:
        raise Refusal("The override changes nothing.", "Choose what it is to do.")
    return {key: form.get("value", "") if CHANGES[key].has_value else True, "reason": form.get("reason", "")}
