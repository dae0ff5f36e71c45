"""The form of an assignment. It writes the table of an assignment.toml, which the rubric's code checks."""

from collections.abc import Callable, Mapping
from datetime import datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.text import capfirst

from diam_arena.bots.builtin import BUILTIN, MASTER, MOST_DEPTH
from diam_arena.course.rubric import fields
from diam_arena.course.rubric.assignment import Assignment, Rung, read_assignment
from diam_arena.game.book import NO_BOOK, SHIPPED
from diam_arena.settings import OPTIONS, parse_duration, whole
from diam_arena.site.competitions import library_fields
from diam_arena.site.competitions.forms import Moment
from diam_arena.site.competitions.rules import LANGUAGES
from diam_arena.site.courses import reading
from diam_arena.site.courses.forms import ZonedForm, slug_field
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.courses.reading import PRIVATE
from diam_arena.site.courses.rules import Terms
from diam_arena.site.refusals import Refusal

_LIMITS = ("players", "book", "move_time", "clock", "start_time", "memory", "max_plies")
_SECTIONS = {
    "Task": ("title", "slug", "notes", "languages", "team_size"),
    "Dates": ("opens_at", "deadline", "closes_at"),
    "Late work": ("late_penalty", "per_day", "cap", "grace"),
    "Points": ("check", "no_forfeits"),
    "Limits": (*_LIMITS, "packages", *library_fields.NAMES),
    "Class league": ("league", "league_openings", "bonus", "aliases"),
}
_MOST_ROWS = 60
_OPPONENTS = {
    "": "No rung",
    **{name: name for name in BUILTIN if name != MASTER},
    PRIVATE: "Your own bot",
    **{f"{MASTER}:{depth}": f"{MASTER}:{depth}" for depth in range(1, MOST_DEPTH + 1)},
}


class Written(forms.CharField):
    """A value as a file has it. The parser of its key marks a slip at the field."""

    def __init__(
        self, label: str, parser: Callable[[object], object], help_text: str = "", **more: Any
    ) -> None:
        super().__init__(label=label, help_text=help_text, max_length=500, **more)
        self._parser = parser

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            if value:
                self._parser(value)
        except ValueError as error:
            raise forms.ValidationError(capfirst(str(error))) from None


def _limit(label: str, name: str, help_text: str = "", *, required: bool = True) -> Written:
    return Written(label, OPTIONS[name].parse, help_text, required=required)


def _number(value: float) -> int | float:
    return int(value) if value == int(value) else value


def _points(written: object) -> int | float:
    return _number(fields.points(written))


def _target(written: object) -> str:
    """Read a target, which is a percentage with or without its sign."""
    text = f"{str(written).removesuffix('%').strip()}%"
    try:
        fields.share(text)
    except ValueError:
        raise ValueError("expected a score from 0% to 100%, like 75%.") from None
    return text


class RungForm(forms.Form):
    bot = forms.ChoiceField(label="Opponent", choices=_OPPONENTS, required=False)
    points = Written("Points", fields.points, required=False)
    target = Written("Target score", _target, required=False)
    openings = Written("Openings", whole(1, 1000), required=False, initial=10)
    name = forms.CharField(required=False, max_length=500)
    patience = Written("Hangs after", parse_duration, required=False)

    def clean(self) -> None:
        given = self.cleaned_data
        if not given.get("bot") and not self.initial and (given.get("points") or given.get("name")):
            self.add_error("bot", "Choose the opponent, or empty this row.")
        if given.get("bot"):
            for name in ("points", "target", "openings", *["name"] * (given["bot"] == PRIVATE)):
                if name not in self.errors and not given[name]:
                    self.add_error(name, "This rung needs it.")

    def table(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not given.get("bot"):
            return {}
        named = {key: given[key] for key in ("name", "bot", "patience") if given[key]}
        if given["bot"] == PRIVATE:
            del named["bot"]
        figures = {"points": _points(given["points"]), "target": _target(given["target"])}
        return named | figures | {"openings": whole(1, 1000)(given["openings"])}


class ItemForm(forms.Form):
    name = forms.CharField(required=False, max_length=500)
    points = Written("Points", fields.points, required=False)

    def clean(self) -> None:
        given = self.cleaned_data
        if not self.errors and bool(given["name"]) != bool(given["points"]):
            self.add_error("points" if given["name"] else "name", "Give both, or empty both.")

    def table(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {"name": given["name"], "points": _points(given["points"])} if given.get("name") else {}


def _rows(form: type[forms.Form], prefix: str, data: Any, initial: list[dict[str, Any]]) -> Any:
    most = max(_MOST_ROWS, len(initial))
    factory = forms.formset_factory(form, extra=2, max_num=most, absolute_max=most)
    return factory(data, prefix=prefix, initial=initial, form_kwargs={"label_suffix": ""})


def opens_field() -> Moment:
    return Moment("Opens", "Until then only staff see it. Empty means now.")


def first_values(course: Course) -> dict[str, Any]:
    """Return a new assignment's short name and opening. That is tomorrow, so that staff can try it first."""
    tomorrow = timezone.localdate(timezone=course.zone) + timedelta(days=1)
    number = course.community.competitions.count() + 1
    return {
        "slug": f"{course.slug[:32]}-hw{number}",
        "opens_at": datetime.combine(tomorrow, time(9), course.zone),
    }


class FileForm(ZonedForm):
    """A new assignment from a file."""

    file = forms.FileField(label="assignment.toml", allow_empty_file=True)
    slug = slug_field()
    opens_at = opens_field()

    def __init__(self, course: Course, data: Any = None, files: Any = None) -> None:
        super().__init__(course.time_zone, data, first_values(course), files)
        self.auto_id = "file_%s"


class AssignmentForm(ZonedForm, library_fields.LibraryFields):
    title = forms.CharField(max_length=500)
    slug = slug_field()
    notes = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text="For the top of the handout, in Markdown.",
    )
    languages = forms.MultipleChoiceField(
        label="Starters in the kit",
        choices=LANGUAGES,
        widget=forms.CheckboxSelectMultiple,
        help_text="Work in any other language is still graded.",
    )
    team_size = forms.IntegerField(
        label="Students to a team", min_value=1, max_value=50, help_text="A team shares its uploads."
    )
    opens_at = opens_field()
    deadline = Moment("Deadline", "Work that comes after it is late.")
    closes_at = Moment("Uploads end", "Empty means that late work is always taken.")
    late_penalty = Written("Late work loses", fields.penalty, "Like 10%, or 5 for 5 points.", required=False)
    per_day = Written("Or, for each day", fields.penalty, "Like 10%, or 5 for 5 points.", required=False)
    cap = Written("But at most", fields.penalty, "For the daily loss, like 50%.", required=False)
    grace = Written("Grace", fields.duration, "Lateness that is free, like 15min.", required=False)
    check = Written("For passing the check", fields.points)
    no_forfeits = Written("For never forfeiting", fields.points)
    players = forms.TypedChoiceField(
        choices=[(n, n) for n in "234"], coerce=int, help_text="It cannot change later."
    )
    book = forms.ChoiceField(
        label="Opening book", choices={**{name: name for name in (*SHIPPED, NO_BOOK)}, PRIVATE: "your own"}
    )
    move_time = _limit("Time for a move", "move_time", "Like 500ms or 1s.", required=False)
    clock = _limit("Game clock", "clock", "Like 10s+0.1s, or empty.", required=False)
    start_time = _limit("Time to start", "start_time")
    memory = _limit("Memory", "memory")
    max_plies = _limit("Longest game", "max_plies", "In moves by either side.")
    packages = forms.CharField(
        label="Python packages",
        required=False,
        max_length=2000,
        help_text="Like numpy. The server needs them.",
    )
    league = forms.BooleanField(label="When it is graded, the class also plays a league", required=False)
    league_openings = Written("Openings for each pair", whole(1, 1000))
    bonus = Written("Bonus", fields.points, "A bot earns this times its score there.")
    aliases = forms.BooleanField(label="Its table shows aliases in place of names", required=False)

    def __init__(self, course: Course, coursework: Coursework | None = None, data: Any = None) -> None:
        self._course, self.text = course, ""
        assignment = coursework.assignment if coursework else read_assignment(None)
        self._rungs = assignment.rungs
        initial = _values(assignment) | {"team_size": 1} | first_values(course)
        if coursework:
            own = {name: getattr(coursework.competition, name) for name in ("slug", *Terms._fields)}
            initial |= own | {"deadline": coursework.deadline}
        super().__init__(course.time_zone, data, initial)
        for name in ("slug", "players"):
            self.fields[name].disabled = coursework is not None
        rungs = map(_rung_values, assignment.rungs, assignment.table["rung"])
        items = [{"name": each.name, "points": _number(each.points)} for each in assignment.marked]
        self.rungs, self.items = (
            _rows(RungForm, "rung", data, list(rungs)),
            _rows(ItemForm, "item", data, items),
        )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in _SECTIONS.items()]

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        opens_at, deadline, closes_at = map(given.get, ("opens_at", "deadline", "closes_at"))
        if opens_at and deadline and deadline <= opens_at:
            self.add_error("deadline", "It must be due after it opens.")
        if closes_at and ((deadline and closes_at < deadline) or (opens_at and closes_at <= opens_at)):
            self.add_error("closes_at", "Uploads cannot end before it has opened, or before the deadline.")
        if not (self.rungs.is_valid() and self.items.is_valid()):
            self.add_error(None, "A rung or an item is not as it should be.")
        if not self.errors:
            try:
                self.text = reading.from_table(self._table(), self._course.zone)
            except Refusal as refusal:
                self.add_error(None, str(refusal))

    def _table(self) -> dict[str, Any]:
        given = self.cleaned_data
        table = {
            "title": given["title"],
            "notes": "\n".join(given["notes"].splitlines()),
            "languages": given["languages"],
            "packages": given["packages"].replace(",", " ").split(),
            **{name: given[name] for name in (*_LIMITS, "late_penalty") if given[name]},
            "points": {name: _points(given[name]) for name in _SECTIONS["Points"]},
            "rung": [row for each in self.rungs if (row := each.table())],
        }
        parts = {
            "move_time": None if given["move_time"] or given["clock"] else "none",
            "deadline": given["deadline"] and reading.on_clock(given["deadline"], self._course.zone),
            "libraries": library_fields.rule_in(given),
            "late": {name: given[name] for name in ("grace", "per_day", "cap") if given[name]},
            "item": [row for each in self.items if (row := each.table())],
            "league": given["league"]
            and {
                "openings": given["league_openings"],
                "bonus": _points(given["bonus"]),
                "aliases": given["aliases"],
            },
        }
        return table | {key: value for key, value in parts.items() if value}

    def terms(self) -> Terms:
        return Terms(*(self.cleaned_data[name] for name in Terms._fields))

    def renamed(self) -> dict[str, str]:
        """Return the new name of each private rung that keeps its row, by its old name."""
        rows = zip(self._rungs, (each.cleaned_data for each in self.rungs), strict=False)
        return {
            rung.name: fields.line(row["name"])
            for rung, row in rows
            if rung.is_private and row.get("bot") == PRIVATE and row["name"] != rung.name
        }


def _values(assignment: Assignment) -> dict[str, Any]:
    table, league = assignment.table, assignment.league
    written = assignment.settings().written()
    limits = {name: written.get(name, "") for name in _LIMITS}
    return {
        **{name: "" if value == "none" and name != "book" else value for name, value in limits.items()},
        **table.get("late", {}),
        "title": assignment.title,
        "notes": assignment.notes,
        "languages": list(assignment.languages),
        "packages": ", ".join(assignment.packages),
        **library_fields.values_of(assignment.libraries or {}),
        "book": PRIVATE if assignment.has_own_book else str(limits["book"]).strip().lower(),
        "late_penalty": table["late_penalty"] or "",
        "check": _number(assignment.check_points),
        "no_forfeits": _number(assignment.no_forfeit_points),
        "league": league is not None,
        "league_openings": league.openings if league else 1,
        "bonus": _number(league.bonus) if league else 0,
        "aliases": league.aliases if league else True,
    }


def _rung_values(rung: Rung, written: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "bot": PRIVATE if rung.is_private else rung.bot,
        "name": rung.name if rung.name != rung.bot else "",
        "points": _number(rung.points),
        "target": f"{100 * rung.target:.10g}%",
        "openings": rung.openings,
        "patience": written.get("patience", ""),
    }
