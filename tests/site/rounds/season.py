"""A competition that plays rounds and finals, on a clock that the test sets."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.test import Client
from django.utils import timezone

from diam_arena.game.book import load_book
from diam_arena.site.access import Visit
from diam_arena.site.accounts import rules as tokens
from diam_arena.site.accounts.models import Account
from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.rounds import jobs as duty
from diam_arena.site.rounds import rules as rounds
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.openings import Made
from diam_arena.site.uploads.models import Version

PARIS = ZoneInfo("Europe/Paris")
API = "/api/v1/competitions/main"
STRENGTHS = {"cy": 15_000, "ann": 10_000, "bob": 5000, "greedy": 0, "random": -10_000}
"""So far apart that no seed brings an upset."""
DEEP = load_book("deep", 2)


def at(day, hour=12, minute=0, month=3):
    """Summer time begins on 31 March 2030."""
    return datetime(2030, month, day, hour, minute, tzinfo=PARIS)


class Season:
    def __init__(self, club, monkeypatch):
        self.club, self.now, self.played = club, at(1), []
        monkeypatch.setattr(timezone, "now", lambda: self.now.astimezone(ZoneInfo("UTC")))
        # Proving them is tested with a real server.
        monkeypatch.setattr(
            duty, "make_openings", lambda _, wanted, earlier: Made(DEEP[len(earlier) :][:wanted], 99)
        )
        submit = club.executor.submit
        club.executor.submit = lambda games: self.played.extend(games) or submit(games)
        club.strengths |= STRENGTHS
        club.main.time_zone = "Europe/Paris"
        club.main.save()
        self.visit = Visit(Account.objects.create_user("olga", is_organiser=True), club.main)
        self.organiser = Client(headers={"Authorization": f"Bearer {tokens.new_token('olga')}"})

    def upload(self, name, words=""):
        version = self.club.upload(name, f"{name} {words}")
        Version.objects.filter(id=version.id).update(uploaded_at=self.now)
        return version

    def plan(self, **asked):
        answer = self.organiser.post(f"{API}/rounds", asked, content_type="application/json")
        assert answer.status_code == 201, answer.text
        return answer.json()

    def final(self, **fields):
        made = Round(competition=self.club.main, format="knockout", openings=2, cut_off=self.now, **fields)
        return rounds.plan(self.visit.account, made)

    def rate_by_strength(self):
        """A short ladder may leave them in another order."""
        self.club.rest()
        for name, elo in STRENGTHS.items():
            VersionRating.objects.filter(entrant__key=name).update(elo=elo, elo_low=elo - 50, is_unsure=False)

    def until(self, number, **fields):
        return self.club.until(lambda: Round.objects.filter(number=number, **fields).first())

    def finished(self, number):
        self.until(number, status="finished")
        return Client().get(f"{API}/rounds/{number}").json()

    def games_of(self, number):
        return [spec for spec in self.played if spec.process_group.endswith(f"round-{number}")]


def column(table, name):
    return {row["entrant"]: row[name] for row in table["standings"]}
