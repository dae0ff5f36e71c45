"""The forms that plan a round and a final."""

from typing import Any

from django import forms
from django.utils import timezone

from diam_arena.site.models import Competition, Round
from diam_arena.site.services import rounds
from diam_arena.site.web.forms import Moment


class _PlanForm(forms.Form):
    cut_off = Moment("Cut-off", "")
    openings = forms.IntegerField(
        min_value=1,
        max_value=rounds.MOST_OPENINGS,
        initial=rounds.OPENINGS,
        help_text="For each meeting. Each is played from both sides.",
    )

    def __init__(self, competition: Competition, data: Any = None) -> None:
        self.competition = competition
        super().__init__(data, label_suffix="")
        self.fields["cut_off"].help_text = f"In {competition.time_zone.replace('_', ' ')}. Empty means now."

    def full_clean(self) -> None:
        with timezone.override(self.competition.time_zone):
            super().full_clean()

    def filled(self) -> Round:
        given = {"format": Round.Format.KNOCKOUT, **self.cleaned_data}
        given.pop("weekly", None)
        return Round(competition=self.competition, **given | {"cut_off": given["cut_off"] or timezone.now()})


class RoundForm(_PlanForm):
    field_order = ("format", "cut_off", "openings", "weekly")
    format = forms.ChoiceField(
        choices=Round.Format.choices, help_text="With many entrants, a Swiss is quicker."
    )
    weekly = forms.BooleanField(label="Repeat it every week, until the competition closes", required=False)


class FinalForm(_PlanForm):
    prefix = "final"
    field_order = ("top", "qualifier", "cut_off", "openings", "has_house_bots")
    top = forms.IntegerField(label="The best", min_value=2, max_value=rounds.MOST_IN_A_FINAL, initial=8)
    qualifier = forms.TypedChoiceField(label="Of", required=False, coerce=int, empty_value=None)
    has_house_bots = forms.BooleanField(label="House bots can qualify", required=False)

    def __init__(self, competition: Competition, data: Any = None) -> None:
        super().__init__(competition, data)
        usable = competition.rounds.filter(top=None).exclude(status=Round.Status.CANCELLED)
        field: Any = self.fields["qualifier"]
        field.choices = [("", "The ladder"), *((each.number, each.name) for each in usable)]

    def clean_qualifier(self) -> Round | None:
        number = self.cleaned_data["qualifier"]
        return None if number is None else rounds.round_numbered(self.competition, number)
