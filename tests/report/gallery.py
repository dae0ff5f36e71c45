"""Made-up reports of every format, with the names of a real class."""

from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove, add_analyses
from diam_protocol import Game
from tests.report.made_up_league import (
    class_names,
    crashed,
    made_up_game,
    made_up_games,
    store_league,
    store_tournament,
    written,
)

NAMES = class_names(30)
BROKEN = "cs101_fall_team_broken"
PRINTED = "\n".join(f"thinking about move {move}" for move in range(40))
# Seat 1 wins it, after seat 0 has blundered at ply 8.
MARKED = made_up_game(5000, NAMES[:2], winner=1)


def _league(folder, bots, games):
    names = class_names(bots)
    crashes = [
        crashed(
            made_up_game(6000 + at, [BROKEN, names[at % 20]]),
            cause="KeyError: 25" if at % 4 else "MemoryError",
            place="bot.py line 9",
            cure="" if at % 4 else "Keep fewer positions.",
            log=f"{PRINTED}\nlast words {at}",
        )
        for at in range(40)
    ]
    records = [MARKED, *crashes, *(made_up_game(7000 + at, [names[0], names[1]]) for at in range(3))]
    store_league(folder, [*names, BROKEN], [*records, *made_up_games(names, games)])
    marks = []
    for ply in (5, 8):
        position = Game(MARKED.moves[:ply]).position
        better = next(move for move in position.legal_moves() if move != MARKED.moves[ply])
        line = (better, position.play(better).legal_moves()[0])
        marks.append(MarkedMove(ply, tuple(MARKED.moves[ply:]), line, loses_in=5))
    with Store.open(folder) as store:
        add_analyses(store, {MARKED.id: GameAnalysis(9, tuple(marks), (12, 11), (0, 3))})


def _gauntlet(folder):
    runner, *others = NAMES[:5]
    seatings = [seats for other in others for seats in ([runner, other], [other, runner]) * 4]
    # It wins 0, 2, 4 and 6 games of 8.
    games = [
        made_up_game(at, seats, seats.index(runner) ^ (at % 8 >= at // 8 * 2))
        for at, seats in enumerate(seatings)
    ]
    store_league(folder, NAMES[:5], games, state={"format": "gauntlet", "gauntlet": [runner]})


def _match(folder):
    games = [made_up_game(at, NAMES[:2][:: -1 if at % 2 else 1], at % 2 ^ (at % 7 == 0)) for at in range(40)]
    store_league(folder, NAMES[:2], games, kind="match")


def _teams(folder):
    teams = {"Red Pandas": NAMES[0:2], "Blue Jays": NAMES[2:4], "Grey Seals": NAMES[4:6]}
    store_tournament(folder, NAMES[:6], "swiss", teams, players=4, rounds=3)


MAKERS = {
    "league": lambda folder: _league(folder, 30, 900),
    "crowd": lambda folder: _league(folder, 300, 3000),
    "swiss": lambda folder: store_tournament(folder, NAMES[:9], "swiss", rounds=3),
    "knockout": lambda folder: store_tournament(folder, NAMES[:7], "knockout", title="Spring final"),
    "early knockout": lambda folder: store_tournament(folder, NAMES[:13], "knockout", most=6),
    "ladder": lambda folder: store_tournament(folder, NAMES[:12], "ladder", games=200),
    "gauntlet": _gauntlet,
    "match": _match,
    "teams": _teams,
}


def report_of(kind, root):
    """It is made once for each `root`."""
    folder = root / kind
    if not folder.exists():
        MAKERS[kind](folder)
        written(folder)
    return folder / "report.html"
