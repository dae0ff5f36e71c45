"""Stores of made-up games, for leagues too large or too odd to play."""

import json
import random
import re
from dataclasses import replace
from functools import cache
from hashlib import blake2b

from diam_arena.game.records import Diagnosis, Fault, GameRecord
from diam_arena.report.results import write_results
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.settings import Settings
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field
from diam_arena.tournaments.games import Contender
from diam_arena.tournaments.knockout import Knockout
from diam_arena.tournaments.ladder import Ladder
from diam_arena.tournaments.swiss import Swiss
from diam_protocol import Game
from diam_protocol._board import SEAT_TEAMS

ANIMALS = ("aardvark", "albatross", "alligator", "alpaca", "anteater", "antelope", "armadillo", "axolotl")


def class_names(number):
    """Long names that differ only near the end, and one in Chinese."""
    names = [f"cs101_fall_team_{ANIMALS[at % 8]}{at // 8 or ''}" for at in range(number)]
    return [*names[:2], "深蓝小队", *names[2:]][:number]


@cache
def _won_game(players, winner, seed):
    chance = random.Random(seed)
    while True:
        game = Game(players=players)
        while not game.outcome():
            game.play(chance.choice(game.position.legal_moves()))
        if game.outcome().winner == winner and len(game.moves) > 10:
            return game.moves


def made_up_game(number, seats, winner=0, **changes):
    """A legal game of random moves, which `winner` wins by a diam."""
    players = len(seats)
    moves = _won_game(players, winner, number % 101)
    record = GameRecord(
        id=blake2b(str(number).encode(), digest_size=8).hexdigest(),
        players=players,
        seats=list(seats),
        teams=list(SEAT_TEAMS[players]),
        seeds=[7] * players,
        opening=4,
        moves=list(moves),
        times_ms=[None] * 4 + [0.125 * ply for ply in range(4, len(moves))],
        infos=[None] * len(moves),
        winner=winner,
        scores=[1.0 - winner, float(winner)],
        reason="diam",
        faults=[],
        repeat=number,
        memory_mb=[20.0] * players,
        isolation=["sandbox"] * players,
    )
    return replace(record, **changes)


def crashed(record, detail="made up", **diagnosis):
    """`record`, cut short by a crash of seat 0 at ply 8."""
    cut = {name: getattr(record, name)[:8] for name in ("moves", "times_ms", "infos")}
    fault = Fault(0, "crash", detail, Diagnosis(**diagnosis))
    return replace(record, **cut, winner=1, scores=[0.0, 1.0], reason="crash", faults=[fault])


def made_up_games(names, number):
    """Two-player games in which a bot earlier in `names` is stronger."""
    chance = random.Random(1)
    for index in range(number):
        first, second = chance.sample(range(len(names)), 2)
        winner = int(chance.random() > 1 / (1 + 10 ** (3 * (first - second) / len(names))))
        game = made_up_game(index, [names[first], names[second]], winner)
        yield crashed(game) if chance.random() < 0.01 else game


def store_league(folder, names, records, unplayed=(), skipped=None, kind="league", state=None, **settings):
    """Store `records` as a league. `unplayed` are the ids of games that are only scheduled."""
    records = list(records)
    roster = tuple(RosterRow(name, "0", f"/made/up/{name}.py") for name in names)
    with Store.open_to_write(folder) as store:
        run = Run(kind, Settings.parse(settings), roster, skipped or {}, state=state or {})
        store.save_run(run, [*(record.id for record in records), *unplayed])
        store.add(records)
    return folder


def store_tournament(folder, names, format, teams=None, most=None, **given):
    """A Swiss, knockout or ladder, stopped after `most` games. A bot earlier in `names` mostly wins."""
    given = {"format": format, "openings": 1, **given}
    settings, chance = Settings.parse(given), random.Random(2)
    field = Field([Contender(name, "0", settings.limits()) for name in names], settings, teams)
    tournament = {"swiss": Swiss, "knockout": Knockout, "ladder": Ladder}[format](field, Draws(settings), {})
    records = []
    while (specs := list(tournament.next_games())) and len(records) != most:
        for spec in specs[: most and most - len(records)]:
            winner = (names.index(spec.seats[0]) > names.index(spec.seats[-1])) != (chance.random() < 0.25)
            records.append(made_up_game(len(records), spec.seats, int(winner), round=spec.round))
            tournament.add(spec, records[-1])
    unplayed = [f"unplayed{at}" for at in range(tournament.length - len(records))]
    return store_league(folder, names, records, unplayed, state=tournament.state(), **given)


def written(folder):
    """Its report.html, with report-public.html beside it."""
    with Store.open(folder) as store:
        write_results(store, public=True)
    return folder / "report.html"


def data_of(page):
    """What a report holds."""
    pattern = r'<script type="application/json" id="league-data">(.*?)</script>'
    return json.loads(re.search(pattern, page.read_text("utf-8"), re.DOTALL)[1])
