"""The real loop, database and stores, on an executor that makes its results up."""

import random
from concurrent.futures import Future
from contextlib import contextmanager
from hashlib import sha256

import pytest

from diam_arena.check import Report, Step, StepFailure
from diam_arena.game.records import GameRecord
from diam_arena.results.store import Store
from diam_arena.results.store.search import GameFilter, find_games
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import set_house_bots
from diam_arena.site.ladder import ratings
from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.runner import apart, loop, troubles
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments import needs
from tests.engine.fakes import FakeExecutor
from tests.site.live import RANDOM_BOT
from tests.support import wait_until


def check(source, code):
    """A bot fails its check if its source says `broken`."""
    failure = StepFailure("crash", "It fell over.", "Stand it up.") if "broken" in code else None
    return Report((Step("start", "starts", "failed" if failure else "passed", failure=failure),))


class Club:
    def __init__(self, folder):
        self.folder, self.opened, self.log, self.strengths = folder, 0, [], {"greedy": 100}
        self.executor = FakeExecutor(self._judge, slots=2, check=check, at_once=512)
        self.main = self.competition("main")
        self.loop = None
        self.restart()

    def _judge(self, spec):
        one, other = (self.strengths.get(name, 0) for name in spec.seats)
        winner = int(random.Random(spec.id).random() < 1 / (1 + 10 ** ((one - other) / 400)))
        plies = [None] * len(spec.opening)
        start = spec.id, 2, list(spec.seats), [0, 1], list(spec.seeds), len(plies), list(spec.opening)
        result = plies, plies, winner, [1.0 - winner, 1.0 * winner], "diam", []
        known = {
            "played_at": "2030-01-01T00:00:00Z",
            "versions": list(spec.versions),
            "limits": list(spec.limits),
        }
        return GameRecord(*start, *result, round=spec.round, **known)

    def competition(self, slug, **fields):
        made = Competition.objects.create(slug=slug, title=slug, **fields)
        set_house_bots(made, ["random", "greedy"])
        return made

    @contextmanager
    def _open(self):
        self.opened += 1
        self.executor.lost, self.executor.entered = None, {}
        yield self.executor

    def restart(self):
        if self.loop:
            self.loop.close()
        self.loop = loop.Loop(self.folder, self._open, 1 << 20, self.log.append)

    def upload(self, name, words="", file_name="bot.py", data=None, competition=None):
        entrant, _ = (competition or self.main).entrants.get_or_create(key=name, name=name)
        data = data or f"{RANDOM_BOT}# {words}\n".encode()
        self.folder.uploads.mkdir(exist_ok=True)
        self.folder.upload(digest := sha256(data).hexdigest()).write_bytes(data)
        return entrant.versions.create(file_name=file_name, sha256=digest)

    def until(self, condition):
        return wait_until(lambda: self.loop.step() or condition(), seconds=30, every=0)

    def decided(self, version):
        self.until(lambda: Version.objects.get(id=version.id).status not in ("waiting", "checking"))
        version.refresh_from_db()
        return version

    def rest(self):
        steps = []
        self.until(lambda: steps.append(self.loop.activity) or steps[-5:] == ["Resting."] * 5)

    def games(self, place=None, **wanted):
        with Store.open(place or self.folder.ladder("main")) as store:
            return list(find_games(store, GameFilter(**wanted)))

    def scheduled(self):
        with Store.open(self.folder.ladder("main")) as store:
            return [record.id for record in store.games()]

    def ratings(self):
        fields = "entrant__key", "digest", "games", "wins", "elo", "elo_low", "elo_high", "is_unsure"
        rows = VersionRating.objects.filter(entrant__competition=self.main).values_list(*fields, named=True)
        return {(row.entrant__key, row.digest): row for row in rows}

    def rating(self, version):
        version.refresh_from_db()
        return self.ratings().get((version.entrant.key, version.digest))


@pytest.fixture
def club(site, monkeypatch):
    """With no pauses, and goals that take few games."""
    note = troubles.Troubles.note
    monkeypatch.setattr(
        troubles.Troubles, "note", lambda self, about, text, *_, **__: note(self, about, text, 0.05, 0.4)
    )
    monkeypatch.setattr(apart, "start", lambda work: apart.in_thread(work, Future()))
    monkeypatch.setattr(ratings.RatingWriter, "due", property(lambda _: 0, lambda *_: None), raising=False)
    for name in ("_POLL", "_REFRESH_EVERY", "_LEAST_BETWEEN_REFRESHES", "_PROOF"):
        monkeypatch.setattr(loop, name, 0.001)
    for name in ("_GOAL", "_LEADERS_GOAL", "_UNWATCHED_GOAL"):
        monkeypatch.setattr(needs, name, (1, 24))
    made = Club(site)
    yield made
    made.loop.close()
    assert not [line for line in made.log if "Traceback" in line and "on purpose" not in line]
