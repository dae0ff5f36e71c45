"""The forms that plan a round and a final."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from diam_arena.site.competitions.forms import Moment
from diam_arena.site.competitions.models import Competition
from diam_arena.site.rounds import rules
from diam_arena.site.rounds.models import Round
from diam_arena.text import one_line

_SLACK = timedelta(minutes=2)


class _PlanForm(forms.ModelForm):  # type: ignore[type-arg]
    title = forms.CharField(label="Name", required=False, max_length=60, help_text="If you want one.")
    cut_off = Moment("Cut-off", "")
    openings = forms.IntegerField(
        min_value=1,
        max_value=rules.MOST_OPENINGS,
        initial=rules.OPENINGS,
        help_text="For each meeting. Each is played from both sides.",
    )

    def __init__(self, competition: Competition, data: Any = None) -> None:
        self.competition = competition
        super().__init__(data, label_suffix="")
        # The fields say what they start with, and not the model.
        self.initial = {}
        self.instance = Round(competition=competition, format=Round.Format.KNOCKOUT)
        self.fields["cut_off"].help_text = f"In {competition.time_zone.replace('_', ' ')}. Empty means now."

    def full_clean(self) -> None:
        with timezone.override(self.competition.time_zone):
            super().full_clean()

    def clean_title(self) -> str:
        return one_line(self.cleaned_data["title"], 60)

    def clean_cut_off(self) -> datetime:
        return self.cleaned_data["cut_off"] or timezone.now()

    def clean(self) -> None:
        """Ask for a tick if the cut-off may be a slip. The form offers the box only then."""
        if "cut_off" in self.cleaned_data and (doubt := self._doubt(self.cleaned_data["cut_off"])):
            self.fields["sure"] = forms.BooleanField(label="Yes, I mean that cut-off", required=False)
            if self.add_prefix("sure") not in self.data:
                self.add_error("cut_off", f"{doubt} Change it, or tick the box below.")

    def _doubt(self, cut_off: datetime) -> str:
        if cut_off < timezone.now() - _SLACK:
            return "That has passed, so it would be played at once, without anything that was uploaded since."
        return ""


class RoundForm(_PlanForm):
    format = forms.ChoiceField(
        choices=Round.Format.choices, help_text="With many entrants, a Swiss is quicker."
    )
    weekly = forms.BooleanField(label="Repeat it every week, until the competition closes", required=False)

    class Meta:
        model = Round
        fields = ("format", "cut_off", "openings", "title", "weekly")

    def _doubt(self, cut_off: datetime) -> str:
        if (closes_at := self.competition.closes_at) and cut_off > closes_at:
            return "That is after the competition closes, and would still count for the season."
        return super()._doubt(cut_off)


class FinalForm(_PlanForm):
    prefix = "final"
    top = forms.IntegerField(label="The best", min_value=2, max_value=rules.MOST_IN_A_FINAL, initial=8)
    qualifier = forms.ModelChoiceField(
        Round.objects.none(), label="Of", required=False, empty_label="The ladder", to_field_name="number"
    )
    has_house_bots = forms.BooleanField(label="House bots can qualify", required=False)

    class Meta:
        model = Round
        fields = ("top", "qualifier", "cut_off", "openings", "title", "has_house_bots")

    def __init__(self, competition: Competition, data: Any = None) -> None:
        super().__init__(competition, data)
        field: Any = self.fields["qualifier"]
        field.queryset = competition.rounds.filter(top=None).exclude(status=Round.Status.CANCELLED)
