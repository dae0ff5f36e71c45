"""Made-up games between bots of known strength, for the tests and the benchmark."""

import random
from itertools import combinations

from diam_arena.game.records import GameRecord
from diam_arena.results.ratings import Evidence, Sprt

TEAMS = {2: [0, 1], 3: [0, 1, 1], 4: [0, 0, 1, 1]}


def game(seats, score, opening=0, *, repeat=0, line=""):
    """A game in which team 0 scored `score` (None: nobody started). Equal `line`s are equal moves."""
    return GameRecord(
        id="",
        players=len(seats),
        seats=list(seats),
        teams=TEAMS[len(seats)],
        seeds=[],
        opening=1,
        moves=[f"{opening};", str(line)],
        times_ms=[],
        infos=[],
        winner={1: 0, 0: 1}.get(score),
        scores=[0, 0] if score is None else [score, 1 - score],
        reason="diam",
        faults=[],
        repeat=repeat,
    )


def pair(one, other, points, opening=0, **more):
    """Both games of an opening, in which the side `one` took `points` of 2."""
    first = min(points, 1)
    return [
        game([*one, *other], first, opening, **more),
        game([*other, *one], 1 - (points - first), opening, **more),
    ]


def pairs(one, other, counts):
    """Games with these counts of pairs scoring 0, 0.5, 1, 1.5 and 2, each from its own opening."""
    points = [halves / 2 for halves, number in enumerate(counts) for _ in range(number)]
    return [record for opening, scored in enumerate(points) for record in pair(one, other, scored, opening)]


def rate(games, anchor=None):
    evidence, names = Evidence(), set()
    for record in games:
        evidence.add(record)
        names.update(record.seats)
    return evidence.rate(sorted(names), anchor)


def expected(elo):
    return 1 / (1 + 10 ** (-elo / 400))


def play_pair(rng, mean, *, link=0.0, draws=0.0, luck=None):
    """One side's scores in two games, each with the given mean.

    `link` is the chance that one throw of the dice settles both: alike if it is positive (the same bot tends
    to win both), oppositely if negative (the same seat does). `draws` is the draw rate between equals.
    """
    first = rng.random() if luck is None else luck
    second = rng.random() if rng.random() >= abs(link) else first if link > 0 else 1 - first
    margin = draws * min(mean, 1 - mean)
    return [1 if throw < mean - margin else 0.5 if throw < mean + margin else 0 for throw in (first, second)]


def play_league(rng, truth, openings, *, pairings=None, copies=1, suits=0.0, **style):
    """Games between sides, by default a round robin of `truth`'s bots.

    Each pair is played `copies` times move for move. `suits` is the chance that a pair is settled by how well
    the opening suits each side, which is the same against every opponent.
    """
    pairings = pairings or list(combinations([(name,) for name in truth], 2))
    for opening in range(openings):
        # The difference of two Gumbel variables is logistic, so the ratings stay true.
        form = {name: rng.expovariate(1) for name in truth}
        for one, other in pairings:
            lead = sum(truth[n] for n in one) / len(one) - sum(truth[n] for n in other) / len(other)
            luck = form[one[0]] / (form[one[0]] + form[other[0]]) if rng.random() < suits else None
            first, second = play_pair(rng, expected(lead), luck=luck, **style)
            for repeat in range(copies):
                yield game([*one, *other], first, opening, repeat=repeat)
                yield game([*other, *one], 1 - second, opening, repeat=repeat)


def partnerships(names):
    """Every way for two of the bots to face two others."""
    return [(a, b) for a, b in combinations(combinations(names, 2), 2) if not set(a) & set(b)]


def coverage(bots, span, openings, *, leagues, anchored=False, mixed=False, seed=1, **style):
    """The share of intervals that hold the true rating, and their median width.

    Each league draws its ratings anew, evenly over `span` Elo, so that no lucky grid flatters the result.
    """
    rng, hits, widths = random.Random(seed), 0, []
    for _ in range(leagues):
        truth = {f"bot{index}": rng.uniform(0, span) for index in range(bots)}
        origin = truth["bot0"] if anchored else sum(truth.values()) / bots
        games = play_league(rng, truth, openings, pairings=partnerships(truth) if mixed else None, **style)
        for name, rating in rate(games, ("bot0", 0) if anchored else None).by_name.items():
            if not (anchored and name == "bot0"):
                hits += rating.low <= truth[name] - origin <= rating.high
                widths.append(rating.high - rating.low)
    return hits / len(widths), sorted(widths)[len(widths) // 2]


def sprt_errors(elo0, elo1, *, runs, seed=1, **style):
    """The rates of passing at `elo0` and of failing at `elo1`, and the mean number of pairs."""
    rng, rates, played = random.Random(seed), [], 0
    for truth, wrong in ((elo0, True), (elo1, False)):
        errors = 0
        for _ in range(runs):
            test = Sprt(elo0, elo1)
            while test.passed is None:
                played += 1
                first, second = play_pair(rng, expected(truth), **style)
                test.add(game("ab", first, played), game("ba", 1 - second, played))
            errors += test.passed == wrong
        rates.append(errors / runs)
    return *rates, played / (2 * runs)
