"""The ladder that never ends, on a made-up clock."""

import heapq
from collections import Counter
from itertools import count

from diam_arena.game.records import GameRecord
from diam_arena.settings import Limits, Settings
from diam_arena.tournaments.endless import EndlessLadder, Readiness, SecretPairs
from diam_arena.tournaments.games import Contender
from diam_arena.tournaments.needs import Rated, is_unsure, wanting_games


def rated(name, games=100, error=40, rating=0, version="1", is_house_bot=False):
    return Rated(Contender(name, version, Limits()), rating, error, games, is_house_bot)


class TwoCores:
    """`paces` are each bot's seconds in a game."""

    def __init__(self, field, paces=None):
        self.now, self.played, self._running, self._queue, self._order = 0.0, [], [], [], count()
        self.paces, self.away = paces or {}, set()
        self.ladder = EndlessLadder(SecretPairs(Settings(), "secret"), self, {}, lambda: self.now, seed=1)
        self.set(field)

    def set(self, field):
        self.ladder.set_field(field, {each.name: 1 for each in field})

    def slots(self):
        return 2

    def ready(self, bot):
        return Readiness.SOON if bot[0] in self.away else Readiness.READY

    def is_away(self, bot):
        return bot[0] in self.away

    def play(self, seconds):
        """Returns each entrant's games in that time."""
        until, first = self.now + seconds, len(self.played)
        while self.now < until:
            while len(self._running) < 2 and (self._queue or self._ask()):
                spec = self._queue.pop(0)
                times = [self.paces.get(name, 0.1) for name in spec.seats]
                heapq.heappush(self._running, (self.now + sum(times), next(self._order), spec, times))
            if not self._running or self._running[0][0] > self.now + 0.1:
                self.now += 0.1
                continue
            self.now, _, spec, times = heapq.heappop(self._running)
            start = spec.id, 2, list(spec.seats), [0, 1], [], 0, []
            self.ladder.add(
                spec, GameRecord(*start, [1000 * each for each in times], [], 0, [1, 0], "diam", [])
            )
            self.played.append(spec)
        return Counter(name for spec in self.played[first:] for name in spec.seats)

    def _ask(self):
        self._queue += self.ladder.next_games()
        return self._queue


FIELD = [rated(f"bot{number}", rating=10 * number) for number in range(30)]


def test_a_new_version_plays_first_against_several_opponents():
    cores = TwoCores(FIELD)
    cores.play(10)
    cores.set([*FIELD, rated("new", games=0, error=350, rating=150)])
    assert cores.play(6)["new"] >= 20
    assert len({name for spec in cores.played if "new" in spec.seats for name in spec.seats}) > 5


def test_one_who_is_always_new_leaves_the_others_their_games():
    cores, games = TwoCores(FIELD), Counter()
    for version in range(20):
        cores.set([*FIELD, rated("busy", games=0, error=350, version=str(version))])
        games += cores.play(3)
    assert games["busy"] <= 0.55 * len(cores.played)
    assert min(games[each.name] for each in FIELD) >= 10


def test_slow_bots_play_but_leave_the_quick_ones_about_half_the_time():
    slow = [rated(f"slow{number}", games=0, error=350, rating=150) for number in range(3)]
    cores = TwoCores([*FIELD, *slow], {each.name: 20 for each in slow})
    cores.play(80)  # The ladder finds out that they are slow.
    cores.played.clear()
    games = cores.play(240)
    quick = sum(not any(name in cores.paces for name in spec.seats) for spec in cores.played)
    assert quick * 0.2 >= 0.4 * 2 * 240
    assert min(games[each.name] for each in slow) >= 2


def test_slow_bots_alone_fill_the_cores():
    cores = TwoCores(FIELD[:6], {each.name: 5 for each in FIELD})
    cores.play(200)
    assert len(cores.played) * 10 >= 0.9 * 2 * 200


def test_a_long_build_holds_up_nobody_and_with_no_wants_it_rests():
    cores = TwoCores(FIELD)
    cores.away.add("bot3")
    assert cores.play(10)["bot3"] == 0 and len(cores.played) > 90
    cores.ladder.set_field(FIELD, {})
    cores.play(5)
    assert cores.ladder.is_resting and not cores.play(5)


def test_leaders_play_on_when_the_rest_are_settled_and_a_distant_bot_stops_sooner():
    field = [rated(f"bot{number}", 300, 20, rating=number) for number in range(10)]
    field += [
        rated("random", 300, 20, -500, is_house_bot=True),
        rated("expert", 300, 20, 900, is_house_bot=True),
    ]
    field += [rated("hopeless", 100, 200, -900), rated("vague", 60, 45, -9), rated("late", 30, 70, -9)]
    wanting = {"bot9", "bot8", "bot7", "vague", "late"}
    assert wanting_games(field).keys() == wanting
    assert [is_unsure(19, 10), is_unsure(500, 51), is_unsure(20, 50)] == [True, True, False]


def test_a_pair_shares_its_opening_but_no_seed():
    for players in (2, 3, 4):
        pairs = SecretPairs(Settings(players=players), "secret")
        first, second = pairs.games(rated("ann").contender, rated("bo").contender, "1")
        assert first.opening == second.opening and first.id != second.id
        assert len({*first.seeds, *second.seeds}) == 2 * players
