"""The forms of a course: its settings, its copy, and its extensions."""

import re
from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from diam_arena.course.rubric import fields
from diam_arena.site.competitions.forms import ADMISSIONS, Moment, zone_name, zones
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import YEARS, Course, Coursework
from diam_arena.site.courses.rules import LONGEST_SLUG
from diam_arena.site.courses.years import first_day
from diam_arena.site.people.models import Member, Role
from diam_arena.text import one_line

_OWN_FIELDS = ("title", "slug", "time_zone", "ends_on")
_YEAR = timedelta(weeks=52)
"""A year that keeps every date on its day of the week."""


def slug_field() -> forms.CharField:
    text = "For its address. It cannot change later."
    return forms.CharField(label="Short name", max_length=LONGEST_SLUG, help_text=text)


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if value and value.year not in YEARS:
            raise forms.ValidationError("Give the year in full, like 2030.")


class ZonedForm(forms.Form):
    """A form whose times are shown and read on one clock."""

    def __init__(self, zone: str, data: Any, initial: dict[str, Any], files: Any = None) -> None:
        self.zone, self.zone_name = zone, zone_name(zone)
        with timezone.override(zone):
            shown = {
                name: timezone.make_naive(value).replace(second=0, microsecond=0)
                for name, value in initial.items()
                if value and isinstance(self.base_fields.get(name), Moment)
            }
        super().__init__(data, files, initial=initial | shown, label_suffix="")
        for name in shown:
            # A time that is left alone stays as it is, with its seconds, even in the hour that comes twice.
            if self.is_bound and data.get(name) == f"{shown[name]:%Y-%m-%dT%H:%M}":
                self.fields[name].clean = lambda _, exact=initial[name]: exact  # type: ignore[method-assign,misc]

    def full_clean(self) -> None:
        with timezone.override(self.zone):
            super().full_clean()

    def clean(self) -> None:
        for name, moment in list(self.cleaned_data.items()):
            if moment and isinstance(self.fields[name], Moment) and moment.year not in YEARS:
                self.add_error(name, "Give the year in full, like 2030.")


class _Named(forms.Form):
    title = forms.CharField(max_length=100)
    slug = slug_field()

    def clean_title(self) -> str:
        if not (title := one_line(self.cleaned_data["title"], 100)):
            raise forms.ValidationError("Give a title that can be seen.")
        return title


class CourseForm(_Named):
    time_zone = forms.CharField(widget=forms.Select, help_text="Every date is shown on this clock.")
    ends_on = Day(label="Last day", required=False, help_text="After it, the course is listed as ended.")
    admission = forms.ChoiceField(label="Who can join", choices=ADMISSIONS, widget=forms.RadioSelect)

    def __init__(self, course: Course, data: Any = None) -> None:
        self._course = course
        initial = {name: getattr(course, name) for name in _OWN_FIELDS}
        super().__init__(data, initial=initial, label_suffix="")
        if course.id:
            self.initial["admission"] = course.community.admission
        else:
            del self.fields["admission"]
        self.fields["slug"].disabled = course.id is not None
        self.fields["time_zone"].widget.choices = [
            *({course.time_zone: course.time_zone} | dict(zones())).items()
        ]

    def clean_time_zone(self) -> str:
        try:
            return fields.time_zone(self.cleaned_data["time_zone"]).key
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def course(self) -> Course:
        """Return the course as the form has it, unsaved."""
        given = {name: self.cleaned_data[name] for name in _OWN_FIELDS}
        return Course(id=self._course.id, community_id=self._course.community_id, **given)


class CopyForm(_Named):
    starts_on = Day(label="First day")
    staff = forms.TypedMultipleChoiceField(
        label="Staff who come along",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="They keep their roles, and can read the new class's work and grades.",
    )

    def __init__(self, course: Course, copier: Member | None, data: Any = None) -> None:
        """Make the form. The copier always comes along, and so is not among its choices."""
        self._first = first = first_day(course)
        starts_on = first and first + _YEAR
        # The year tells the two courses apart in a list.
        title = (
            re.sub(r" \(\d{4}\)$", "", course.title)[:93] + f" ({starts_on.year if starts_on else 'copy'})"
        )
        initial = {"title": title, "starts_on": starts_on}
        super().__init__(data, initial=initial, label_suffix="")
        if first:
            text = f"This year's was {first:%A} {first.day} {first:%B %Y}. Every date moves by as many days."
            self.fields["starts_on"].help_text = text
        else:
            del self.fields["starts_on"]
        staff = course.community.members.staff().exclude(account=None).order_by("id")
        if others := [(each.id, f"{each.name} ({each.role})") for each in staff if each != copier]:
            self.fields["staff"].choices = others  # type: ignore[attr-defined]
            self.initial["staff"] = [each.id for each in staff if each.role == Role.TEACHER]
        else:
            del self.fields["staff"]

    @property
    def days(self) -> int:
        return (self.cleaned_data["starts_on"] - self._first).days if self._first else 0


class ExtensionForm(ZonedForm):
    students = forms.TypedMultipleChoiceField(
        coerce=int,
        widget=forms.CheckboxSelectMultiple,
        error_messages={
            "required": "Tick at least one student.",
            "invalid_choice": "One of them is no longer a student here.",
        },
    )
    until = Moment("New deadline", "It replaces any extension that they have.")
    reason = forms.CharField(required=False, max_length=500, help_text="Only they and the staff see it.")
    teams = forms.BooleanField(
        label="Their team-mates get the same time, without the reason",
        required=False,
        help_text="If not, an upload after the common deadline is late for the others. Nobody loses time.",
    )

    def __init__(self, coursework: Coursework, data: Any = None, student: str = "") -> None:
        """Make the form. It starts with `student`, who is a member's id, and any extension of theirs."""
        self.everyone = {each.member.id: each for each in hand_ins(coursework)}
        initial: dict[str, Any] = {"teams": True, "students": [student]}
        for key, extension in coursework.extended.items():
            if str(key) == student:
                initial |= {"until": extension.until, "reason": extension.reason}
        super().__init__(coursework.competition.time_zone, data, initial)
        self.fields["until"].required = True
        self.fields["students"].choices = [  # type: ignore[attr-defined]
            (key, each.name if each.name == each.id else f"{each.name} ({each.id})")
            for key, each in sorted(self.everyone.items(), key=lambda row: str(row[0]) != student)
        ]
        if coursework.competition.team_size == 1 and not any(
            each.is_in_team for each in self.everyone.values()
        ):
            del self.fields["teams"]

    def members(self) -> list[Member]:
        return [self.everyone[key].member for key in dict.fromkeys(self.cleaned_data["students"])]
