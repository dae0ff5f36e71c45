"""The form of a competition's settings."""

from collections.abc import Iterator
from copy import deepcopy
from datetime import datetime
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.db import transaction
from django.utils import timezone
from django.utils.text import capfirst

from diam_arena.bots.builtin import BUILTIN
from diam_arena.game.book import NO_BOOK, SHIPPED
from diam_arena.settings import OPTIONS, Settings
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions import library_fields
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import FIRST_HOUSE_BOTS, LANGUAGES, house_bots, set_house_bots
from diam_arena.site.courses.rules import keep_limits
from diam_arena.text import file_name, one_line

_RULES = ("players", "book", "move_time", "clock", "start_time", "memory", "max_plies", "packages")

_SECTIONS = {
    "Name": ("title", "slug", "description"),
    "People": ("admission", "is_public", "team_size"),
    "Dates": ("opens_at", "closes_at", "time_zone"),
    "Games": ("players", "book", "max_plies", "move_time", "clock", "start_time", "memory"),
    "Bots": ("languages", "packages", *library_fields.NAMES, "house_bots", "anchor"),
}
_OUTSIDE_THE_MODEL = (*_RULES, *library_fields.NAMES, "house_bots", "admission")
_LAST_ZONE = "Etc/GMT+12"
ADMISSIONS = {
    "open": "Anyone with an account",
    "invitation": "Whoever has the invitation link",
    "roster": "Those on a roster, each by a link of their own",
}


def zone_name(zone: str) -> str:
    """Return a time zone in words. The sign in a name like Etc/GMT+12 is the reverse of the usual one."""
    return "Anywhere on Earth (UTC\u221212)" if zone == _LAST_ZONE else zone.replace("_", " ")


@cache
def zones() -> list[tuple[str, str]]:
    places = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
    return [(zone, zone_name(zone)) for zone in ("UTC", _LAST_ZONE, *places)]


def _same(*values: str) -> list[tuple[str, str]]:
    return [(value, value) for value in values]


def _limit(label: str, help_text: str = "", required: bool = True) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=required, max_length=500)


class Moment(forms.DateTimeField):
    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except forms.ValidationError as error:
            if error.code != "ambiguous_timezone":
                raise
            text = "The clocks change then, so that time happens twice or not at all. Choose another."
            raise forms.ValidationError(text) from None


def _in_words(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(sorted(value)) if isinstance(value, list) else str(value or "")) or "nothing"


class CompetitionForm(forms.ModelForm, library_fields.LibraryFields):  # type: ignore[type-arg]
    """A competition's settings. It works on a copy, so that no page shows what was refused."""

    slug = forms.CharField(
        label="Short name",
        max_length=40,
        help_text="For its address and for submit. It cannot change later.",
        error_messages={"unique": "Another competition has that short name. Choose another."},
    )
    description = forms.CharField(
        required=False, max_length=20_000, widget=forms.Textarea({"rows": 6}), help_text="In Markdown."
    )
    admission = forms.ChoiceField(label="Who can enter", choices=ADMISSIONS, widget=forms.RadioSelect)
    is_public = forms.BooleanField(
        label="Public",
        required=False,
        help_text="Anyone can see its table and games. If not, only members can.",
    )
    team_size = forms.IntegerField(label="People to an entrant", min_value=1, max_value=50)
    opens_at = Moment("Opens", "Empty means now.")
    closes_at = Moment("Closes", "Empty means never.")
    time_zone = forms.ChoiceField(choices=zones)
    players = forms.ChoiceField(choices=_same("2", "3", "4"), help_text="It cannot change later.")
    book = forms.ChoiceField(label="Opening book", choices=_same(*SHIPPED, NO_BOOK))
    max_plies = _limit("Longest game", "In plies. It is then a draw.")
    move_time = _limit("Time for a move", "Like 100ms or 1s.", required=False)
    clock = _limit("Game clock", "Like 10s+0.1s, or empty.", required=False)
    start_time = _limit("Time to start")
    memory = _limit("Memory")
    languages = forms.MultipleChoiceField(
        choices=LANGUAGES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to allow any. A change holds for later uploads: bots that have passed play on.",
    )
    packages = _limit(
        "Python packages", "Besides the SDK, like numpy, scipy. They must be installed on the server.", False
    )
    house_bots = forms.MultipleChoiceField(choices=_same(*BUILTIN), widget=forms.CheckboxSelectMultiple)
    anchor = forms.ChoiceField(choices=_same(*BUILTIN), help_text="The house bot that is rated 0.")

    class Meta:
        model = Competition
        fields = tuple(
            name for names in _SECTIONS.values() for name in names if name not in _OUTSIDE_THE_MODEL
        )

    def __init__(self, competition: Competition, data: Any = None, like: Competition | None = None) -> None:
        """Make the form. A new competition can start with the settings of the one that it is `like`."""
        self._before = self._values(competition)
        initial = self._values(like) | dict.fromkeys(("slug", "opens_at", "closes_at")) if like else None
        super().__init__(
            data, instance=deepcopy(competition), initial=initial or self._before, label_suffix=""
        )
        for name in ("slug", "players"):
            self.fields[name].disabled = competition.id is not None
        for name in ("admission", "time_zone") if competition.id and competition.community.is_course else ():
            self.fields[name].disabled, self.fields[name].help_text = True, "The course's settings have this."
        for name in library_fields.NAMES if competition.id and competition.is_course else ():
            self.fields[name].disabled, self.fields[name].help_text = True, "The assignment has this."

    def _values(self, competition: Competition) -> dict[str, Any]:
        values = {name: getattr(competition, name, None) for name in self.base_fields}
        values["admission"] = competition.community.admission if competition.community_id else "open"
        for name in ("opens_at", "closes_at"):
            if moment := values[name]:
                values[name] = moment.astimezone(competition.zone).replace(tzinfo=None)
        rules = Settings.parse(competition.rules)
        written = rules.written()
        values |= {name: str(written.get(name, "none")) for name in _RULES}
        values["packages"] = ", ".join(rules.packages or ()) or "none"
        values |= {name: "" for name in ("move_time", "clock", "packages") if values[name] == "none"}
        values |= library_fields.values_of(competition.libraries)
        return values | {"house_bots": house_bots(competition) if competition.id else list(FIRST_HOUSE_BOTS)}

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in _SECTIONS.items()]

    def full_clean(self) -> None:
        """Validate the form, reading its times in the zone that it gives."""
        zone = self.data.get("time_zone", "")
        with timezone.override(zone if zone in dict(zones()) else "UTC"):
            super().full_clean()

    def clean_title(self) -> str:
        return one_line(self.cleaned_data["title"], 100)

    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"].lower()
        if file_name(slug) != slug:
            raise forms.ValidationError("Use a word of a to z, digits and hyphens, like spring-cup.")
        return slug

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        self._check_rules()
        for name in ("opens_at", "closes_at"):
            if given.get(name) and not 2000 <= given[name].year < 3000:
                self.add_error(name, "Give the year in full, like 2030.")
        if given.get("opens_at") and given.get("closes_at") and given["closes_at"] <= given["opens_at"]:
            self.add_error("closes_at", "It must close after it opens.")
        self._keep_rules()
        if given.get("house_bots") and given.get("anchor") not in (None, *given["house_bots"]):
            self.add_error("anchor", "Choose one of the house bots that you ticked.")
        if given.get("admission") == "open" and not given.get("is_public"):
            self.add_error(
                "admission", "Outsiders cannot see it, so they need an invitation or a roster to get in."
            )

    def _keep_rules(self) -> None:
        competition, closes_at, before = self.instance, self.cleaned_data.get("closes_at"), self._before
        if competition.has_closed and closes_at and closes_at <= timezone.now():
            text = "It has closed, and this would start its ratings afresh. To change it, open it again."
        elif competition.id and competition.rounds.playing().exists():
            text = "A round is being played under this. Change it once that has finished."
        else:
            return
        for name in _RULES:
            if self.cleaned_data.get(name, before[name]) != before[name]:
                self.add_error(name, text)

    def _check_rules(self) -> None:
        values = {}
        for name in _RULES:
            try:
                values[name] = OPTIONS[name].parse(text) if (text := self.cleaned_data.get(name)) else None
            except ValueError as error:
                self.add_error(name, capfirst(str(error)))
        if self.cleaned_data.get("packages") and values["packages"] is None:
            self.add_error("packages", "Name each package. With all of them, a bot could use the solver.")
        needed = ["start_time", "memory", *(["move_time"] if values.get("clock", True) is None else [])]
        for name in needed:
            if name not in self.errors and values[name] is None:
                self.add_error(name, "Strangers' bots need this limit, or one of them could stop the ladder.")

    def _changes(self) -> Iterator[str]:
        """Say what has changed, for the log."""
        for name in (name for names in _SECTIONS.values() for name in names):
            if (words := _in_words(self.cleaned_data[name])) != _in_words(self._before[name]):
                yield "the description" if name == "description" else f'"{self[name].label}" to {words}'

    def losses(self) -> list[str]:
        """Say what saving would stop or give away."""
        competition, given = self.instance, self.cleaned_data
        losses = []
        if given["is_public"] and not self._before["is_public"]:
            losses.append("It becomes public: anyone will see its entrants' names, its tables and its games.")
        is_rated = competition.entrants.filter(is_house_bot=False, ratings__games__gt=0).exists()
        if is_rated and any(_in_words(given[name]) != _in_words(self._before[name]) for name in _RULES):
            losses.append(
                "Every rating starts afresh. The old games count again if you change the rules back."
            )
        stopped = competition.rounds.past_the_close(given["closes_at"])
        for round in stopped if "closes_at" in self.changed_data else ():
            losses.append(
                f"The weekly series stops before {round.name}, whose cut-off is after the close. "
                "It goes on if you move the close again before that cut-off."
            )
        return losses

    @transaction.atomic
    def save_as(self, by: Account) -> Competition:
        """Save the competition with its house bots, and log what was changed."""
        competition: Competition = self.instance
        given, is_new = self.cleaned_data, competition.id is None
        competition.rules = {"move_time": "none"} | {name: given[name] for name in _RULES if given[name]}
        competition.libraries = library_fields.rule_in(given)
        keep_limits(competition)
        set_house_bots(self.save(), given["house_bots"])
        competition.community.admission = given["admission"]
        competition.community.save(update_fields=["admission"])
        if is_new:
            log_action(by, "made the competition", competition)
        elif changes := "; ".join(self._changes()):
            log_action(by, f"changed {changes}", competition)
        return competition
