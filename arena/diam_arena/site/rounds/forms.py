"""The forms that plan a round and a final."""

from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone

from diam_arena.site.competitions.forms import Moment, zone_name
from diam_arena.site.competitions.models import Competition
from diam_arena.site.rounds import rules
from diam_arena.site.rounds.models import Round
from diam_arena.text import one_line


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
        self.fields["cut_off"].help_text = f"In {zone_name(competition.time_zone)}. Empty means now."

    def full_clean(self) -> None:
        with timezone.override(self.competition.time_zone):
            super().full_clean()

    def clean_title(self) -> str:
        return one_line(self.cleaned_data["title"], 60)

    def clean_cut_off(self) -> datetime:
        return self.cleaned_data["cut_off"] or timezone.now()


class RoundForm(_PlanForm):
    format = forms.ChoiceField(
        choices=Round.Format.choices, help_text="With many entrants, a Swiss is quicker."
    )
    weekly = forms.BooleanField(label="Repeat it every week, until the competition closes", required=False)

    class Meta:
        model = Round
        fields = ("format", "cut_off", "openings", "title", "weekly")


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
