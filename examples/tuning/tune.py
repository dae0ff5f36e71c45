"""Tunes two of a bot's arguments with Optuna, then tests the winner on openings that the search never saw.

The best of many noisy scores flatters itself, so the search only proposes, and the test decides.
"""

import argparse
import tempfile
from pathlib import Path

import optuna

from diam_arena import Entrant, openings, play_match

BOT = Path(__file__).with_name("bot.py")
RIVAL = Entrant(BOT, name="untuned")
LIMITS = {"move_time": "10s"}


def entrant(weights):
    return Entrant(BOT, name="tuned", args=[f"--{name}={value:.2f}" for name, value in weights.items()])


def write_book(path, lines):
    path.write_text("".join(" ".join(moves) + "\n" for moves in lines))
    return path


def search(book, trials, pairs):
    def score(trial):
        weights = {name: trial.suggest_float(name, -1, 1) for name in ("reserve", "squeeze")}
        results = play_match(entrant(weights), RIVAL, book=book, openings=pairs, **LIMITS)
        (row,) = (row for row in results.standings if row.bot == "tuned")
        print(f"Trial {trial.number + 1}:", *entrant(weights).args, f"scores {row.points / row.games:.0%}")
        return row.points / row.games

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1))
    study.optimize(score, n_trials=trials)
    return entrant(study.best_params)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--openings", type=int, default=10, help="for each trial")
    parser.add_argument("--gain", type=float, default=50, help="the Elo that the test looks for")
    parser.add_argument("--out", help="a folder for the test's games")
    options = parser.parse_args()
    standard = openings("standard", players=2)
    with tempfile.TemporaryDirectory() as scratch:
        for_search = write_book(Path(scratch, "search.txt"), standard[0::2])
        for_test = write_book(Path(scratch, "test.txt"), standard[1::2])
        best = search(for_search, options.trials, options.openings)
        test = play_match(best, RIVAL, book=for_test, sprt=(0, options.gain), out=options.out, **LIMITS)
    print(f"\n{test}\n")
    print("Confirmed:" if test.verdict == "pass" else "Not confirmed:", *best.args)


if __name__ == "__main__":
    main()
