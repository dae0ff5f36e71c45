"""The site's ladder, with its own pairing and ratings, on games made up from known strengths."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count, pairwise
from random import Random

from diam_arena.game.records import GameRecord
from diam_arena.results.ratings.running import RunningRatings
from diam_arena.results.scores import Counts, label_of
from diam_arena.settings import Limits, Settings
from diam_arena.tournaments.endless import EndlessLadder, Readiness, SecretPairs
from diam_arena.tournaments.figures import as_rated, figures_of
from diam_arena.tournaments.games import Contender
from diam_arena.tournaments.needs import FIRST_GAMES, wanting_games

PAIRS = SecretPairs(Settings(), "secret")
HOUSE = {"random": 0, "greedy": 450, "mirror": 550, "lookahead": 1000}
_GAME_SECONDS = 0.05


@dataclass
class Tally:
    """What the tables of many ladders showed. For each question, how often it was asked and was so."""

    looks: Counter = field(default_factory=Counter)
    hits: Counter = field(default_factory=Counter)

    def note(self, what, is_so):
        self.looks[what] += 1
        self.hits[what] += is_so

    def share(self, what):
        return self.hits[what] / self.looks[what] if self.looks[what] else float("nan")


class Ladder:
    """A ladder whose first house bot is the anchor. Its table is looked at whenever it is rated."""

    def __init__(self, seed, tally=None, house=HOUSE):
        self.random, self.tally, self.house = Random(seed), tally or Tally(), house
        self.truth, self.playing, self.found, self.met = {}, {}, {}, Counter()
        self._ratings, self.counts = RunningRatings(), defaultdict(Counts)
        self._now, self._versions = 0.0, count()
        self._ladder = EndlessLadder(PAIRS, self, {}, lambda: self._now, seed)
        self._anchor, *_ = [self.upload(name, strength) for name, strength in house.items()]

    def slots(self):
        return 2

    def ready(self, _):
        return Readiness.READY

    def is_away(self, _):
        return False

    def upload(self, name, strength):
        self.playing[name] = bot = name, str(next(self._versions))
        self.truth[bot] = strength
        return bot

    def play(self, games, rate_every=20):
        """Play about so many games, or until the ladder rests."""
        self._rate()
        unrated = 0
        while games > 0 and (wave := self._ladder.next_games()):
            for spec in wave:
                self._judge(spec)
            games, unrated = games - len(wave), unrated + len(wave)
            if unrated >= rate_every:
                self._rate()
                unrated = 0
        self._rate()

    def _judge(self, spec):
        one, other = zip(spec.seats, spec.versions, strict=True)
        score = int(self.random.random() < 1 / (1 + 10 ** ((self.truth[other] - self.truth[one]) / 400)))
        self._ratings.add([label_of(one)], [label_of(other)], score)
        for bot, rival, points in ((one, other, score), (other, one, 1 - score)):
            self.counts[bot].games += 1
            self.counts[bot].wins += points
            self.met[bot, rival] += 1
        start = spec.id, 2, list(spec.seats), [0, 1], [], 0, []
        self._ladder.add(spec, GameRecord(*start, [1, 1], [], 1 - score, [score, 1 - score], "diam", []))
        self._now += _GAME_SECONDS

    def _rate(self):
        playing = [*self.playing.values()]
        self.found = figures_of(self._ratings, self.counts, playing, (self._anchor, 0))
        rated = [
            as_rated(Contender(*bot, Limits()), self.found, is_house_bot=bot[0] in self.house)
            for bot in playing
        ]
        self._ladder.set_field(rated, wanting_games(rated))
        for bot in playing:
            if bot in self.found:
                self._look_at(bot, self.found[bot])

        self._look_at_ranks([bot for bot in playing if bot in self.found and self.found[bot].rating])

    def _look_at_ranks(self, rated):
        """A settled rank is wrong unless both neighbours are truly on their sides of it."""
        table = sorted(rated, key=lambda bot: -self.found[bot].rating.elo)
        for place in range(len(table)):
            if pairs := [*pairwise(table[max(place - 1, 0) : place + 2])]:
                is_settled = all(self.found[above].leads == below for above, below in pairs)
                self.tally.note("settled", is_settled)
                if is_settled:
                    is_wrong = any(self.truth[above] <= self.truth[below] for above, below in pairs)
                    self.tally.note("wrongly settled", is_wrong)

    def _look_at(self, bot, figures):
        note, truth = self.tally.note, self.truth[bot]
        if bot == self._anchor or figures.games < FIRST_GAMES:
            return
        note("shown", bool(figures.rating))
        if figures.rating:
            is_covered = figures.rating.low <= truth - self.truth[self._anchor] <= figures.rating.high
            note("covered", is_covered)
            if figures.games < 2 * FIRST_GAMES:
                note("covered early", is_covered)


def season(seed, tally, strengths, change, uploads, games=60):
    """Let entrants of these `strengths` arrive, then upload versions that differ by `change(random)`."""
    ladder = Ladder(seed, tally)
    ladder.play(80)
    for number, strength in enumerate(strengths(ladder.random)):
        ladder.upload(f"bot{number}", strength)
        ladder.play(games)
    names = [name for name in ladder.playing if name not in HOUSE]
    for name in ladder.random.choices(names, k=uploads):
        ladder.upload(name, max(-200, ladder.truth[ladder.playing[name]] + change(ladder.random)))
        ladder.play(games)
    return ladder


def spread(entrants, low, high):
    return lambda random: [random.uniform(low, high) for _ in range(entrants)]


def clusters(entrants, *centres):
    return lambda random: [random.gauss(centres[at % len(centres)], 80) for at in range(entrants)]


def better(random):
    return random.gauss(50, 100)


def often_worse(random):
    return -random.uniform(300, 1500) if random.random() < 0.5 else random.gauss(100, 200)


def two_leaders(seed, tally, lead, gap, games):
    """Play two engines, `lead` apart and `gap` above the anchor, and note its share of the games."""
    ladder = Ladder(seed, tally, {"expert": 0})
    one, other = ladder.upload("one", gap + lead), ladder.upload("other", gap)
    ladder.play(games, rate_every=40)
    tally.looks["to the anchor"] += sum(ladder.met.values()) // 2
    tally.hits["to the anchor"] += ladder.counts[ladder.playing["expert"]].games
    tally.note("told apart", ladder.found[one].leads == other or ladder.found[other].leads == one)
    return ladder
