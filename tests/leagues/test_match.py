import re
import signal
import subprocess
import sys

import pytest

from diam_arena.results.match_score import MatchScore
from diam_arena.results.ratings import Sprt
from tests.results.ratings.simulation import game, pair, pairs
from tests.support import ARENA, arena, games, league, sdk_bot, table, wait_until, write

GENEROUS = ["--move-time", "60s", "--start-time", "60s"]


def match(out, *arguments, **options):
    return arena("match", "--out", out, *GENEROUS, *arguments, **options)


def verdict(text):
    return text.strip().splitlines()[-1]


def judged(counts, sprt=None):
    result, records = MatchScore("a", "b", sprt and Sprt(*sprt)), iter(pairs("a", "b", counts))
    for both in zip(records, records, strict=True):
        result.add(*both)
    return result


def test_the_summary_gives_the_known_figures():
    """The published figures for these pairs, which have no prior, are 55.58 give or take 27.65."""
    assert judged([34, 54, 63, 64, 75]).summary(finished=True).splitlines() == [
        "a against b, 580 games",
        "  Games  277 won, 118 drawn, 185 lost",
        "  Pairs  34, 54, 63, 64, 75 (scoring 0, 0.5, 1, 1.5, 2)",
        "  Elo    +55.5 (95% interval +28.0 to +83.2)",
        "",
        "a is stronger than b.",
    ]


@pytest.mark.parametrize(
    ("counts", "sprt", "sentence"),
    [
        ([9, 0, 3, 0, 1], None, "a is weaker than b."),
        ([3, 0, 5, 0, 5], None, "These games do not show whether a or b is stronger."),
        ([0, 0, 0, 0, 50], (0, 50), "Passed: a is stronger than b."),
        ([0, 0, 0, 0, 50], (20, 99), "Passed: a is more than 20 Elo stronger than b."),
        ([0, 0, 0, 0, 50], (-50, 0), "Passed: a is less than 50 Elo weaker than b, if weaker at all."),
        ([50, 0, 0, 0, 0], (0, 50), "Failed: a is less than 50 Elo stronger than b, if stronger at all."),
        ([50, 0, 0, 0, 0], (-50, 0), "Failed: a is weaker than b."),
        ([50, 0, 0, 0, 0], (-99, -20), "Failed: a is more than 20 Elo weaker than b."),
        ([0, 0, 0, 0, 50], (0, 5), "Undecided at the cap of 100 games: raise --openings to go on."),
    ],
)
def test_the_verdict_says_only_what_was_shown(counts, sprt, sentence):
    assert verdict(judged(counts, sprt).summary(finished=True)) == sentence


def test_bots_that_never_start_get_no_verdict():
    result = MatchScore("a", "b", Sprt(0, 400))
    for opening in range(20):
        result.add(game("ab", None, opening), game("ba", None, opening))
    assert not result.decided
    assert verdict(result.summary(finished=True)) == "No verdict, because neither bot started in any game."
    result.add(*pair("a", "b", 1))
    assert result.progress().startswith("42 games: 1 won, 0 drawn, 41 lost; LLR -")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_match_agrees_with_its_tables(tmp_path, players):
    text = match(tmp_path, "random", "greedy", "--openings", 8, "--players", players).stdout
    rows = {row["bot"]: row for row in table(tmp_path / "standings.csv")}
    assert "Games  {wins} won, {draws} drawn, {losses} lost".format(**rows["random"]) in text
    lead = float(re.search(r"Elo +(\S+) \(95%", text)[1])
    assert lead == pytest.approx(float(rows["random"]["elo"]) - float(rows["greedy"]["elo"]), abs=0.07)
    assert verdict(text) == "random is weaker than greedy."
    assert [record["seats"][0] for record in games(tmp_path)] == ["random", "greedy"] * 8


@pytest.mark.slow
def test_a_test_stops_at_the_deciding_pair_and_resumes_past_its_cap(tmp_path):
    quitter = sdk_bot(tmp_path / "quitter.py", "return RESIGN")
    out, command = tmp_path / "out", ["greedy", quitter, "--sprt", 0, 100]
    assert verdict(match(out, *command, "--openings", 5).stdout).startswith(
        "Undecided at the cap of 10 games"
    )
    first = games(out)

    done = match(out, *command)
    assert "Up to 2,000 games, of which 10 are already stored." in done.stderr
    assert "24 won, 0 drawn, 0 lost" in done.stdout  # 12 pairs is the least: see the SPRT's own tests.
    assert verdict(done.stdout) == "Passed: greedy is stronger than quitter."
    decided = games(out)
    assert (len(decided), decided[:10]) == (24, first)
    assert "Unfinished" not in done.stdout + arena("report", out).stdout

    assert match(out, *command).stdout == done.stdout
    assert games(out) == decided


def test_quick_games_do_not_jump_the_queue(tmp_path):
    """The first game waits until the other worker has played more games than the test needs."""
    out, marks = tmp_path / "out", tmp_path / "marks"
    league(tmp_path / "first", "greedy", "random")
    first = games(tmp_path / "first")[0]
    opening = first["moves"][: first["opening"]]
    waiter = sdk_bot(
        tmp_path / "waiter.py",
        f"""
        if turn.team == 1 and turn.history[:{len(opening)}] == {opening}:
            deadline = time.monotonic() + 50
            while os.path.getsize(MARKS) < 60 and time.monotonic() < deadline:
                time.sleep(0.01)
            os._exit(3)
        with open(MARKS, "a") as file:
            file.write("x")
        return RESIGN
        """,
        f"MARKS = {str(write(marks, ''))!r}",
    )
    done = match(out, "greedy", waiter, "--sprt", 0, 100, "--jobs", 2, "--sandbox", "off")
    assert marks.stat().st_size >= 60
    assert "greedy against waiter, 24 games" in done.stdout
    assert "waiter: crash in 1 game" in done.stdout
    assert [record["reason"] for record in games(out)] == ["crash"] + ["resign"] * 23


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_match_gives_no_verdict_and_resumes(tmp_path):
    out, held, free = tmp_path / "out", tmp_path / "held", tmp_path / "free"
    quitter = sdk_bot(
        tmp_path / "quitter.py",
        f"""
        seen.append(1)
        if len(seen) > 12 and not os.path.exists({str(free)!r}):
            open({str(held)!r}, "w").close()
            time.sleep(50)
        return RESIGN
        """,
        "seen = []",
    )
    command = ["greedy", quitter, "--openings", 20, "--jobs", 1, "--sandbox", "off"]
    words = [*ARENA, "match", *map(str, [*command, *GENEROUS, "--out", out])]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_until(held.exists)
            process.send_signal(signal.SIGINT)
            text, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert verdict(text) == "No verdict, because the match is unfinished."
    before = games(out)
    assert 0 < len(before) <= 12

    free.touch()
    assert "40 won, 0 drawn, 0 lost" in match(out, *command).stdout
    assert games(out)[: len(before)] == before


def test_repeats_decide_nothing(tmp_path):
    quitter = sdk_bot(tmp_path / "quitter.py", "return RESIGN")
    steady = sdk_bot(tmp_path / "steady.py", "return turn.legal_moves[0]")
    text = match(
        tmp_path / "out", steady, quitter, "--book", "none", "--openings", 30, "--sprt", 0, 100
    ).stdout
    assert "58 of 60 games repeat another move for move" in text
    assert verdict(text).startswith("Undecided")


def test_a_match_can_be_watched(tmp_path):
    done = match(tmp_path, "greedy", "random", "--sprt", 0, 800, "--live")
    assert "Watch the match at http://127.0.0.1:" in done.stderr
    assert verdict(done.stdout) == "Passed: greedy is stronger than random."


def test_a_league_file_gives_the_settings_and_a_dry_run_plays_nothing(tmp_path):
    write(tmp_path / "club.toml", 'openings = 7\nbots = ["greedy"]')
    assert arena("match", "club.toml", "random", "--dry-run", cwd=tmp_path).stdout.startswith("14 games")
    assert arena("match", "greedy", "greedy", "--dry-run", cwd=tmp_path).stdout.startswith("100 games")
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy"], "between two bots, not 1"),
        (["greedy", "random", "mirror"], "between two bots, not 3"),
        (["greedy", "random", "--sprt", 0, -10], "ELO0 below ELO1"),
        (["greedy", "random", "--sprt", 0, "lots"], "expected two Elo differences"),
        (["greedy", "random", "--anchor", "expert=0"], "is not an entrant"),
        (["gauntlet.toml", "greedy", "random"], "A match has no gauntlet"),
    ],
)
def test_bad_input_is_explained(tmp_path, arguments, message):
    write(tmp_path / "gauntlet.toml", 'gauntlet = "expert"')
    assert message in match("out", *arguments, status=2, cwd=tmp_path).stderr
    assert not (tmp_path / "out").exists()
