import os
import pty
import resource
import subprocess
import sys
from collections import Counter

import pytest

from diam_arena import __version__
from diam_protocol import Game
from tests.support import ARENA, arena, games, league, sdk_bot, table, write


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_record_replays_to_its_result(tmp_path, players):
    done = league(tmp_path, "random", "greedy", "mirror", "--players", players, "--openings", 2, "--jobs", 2)
    points = Counter()
    for record in games(tmp_path):
        assert Game(record["moves"], players=players).outcome() == (record["winner"], record["reason"])
        assert len(record["moves"]) == len(record["times_ms"]) == len(record["infos"])
        timed = [ply >= record["opening"] and move != "pass" for ply, move in enumerate(record["moves"])]
        assert [time is not None for time in record["times_ms"]] == timed
        points.update(dict(zip((record["seats"][0], record["seats"][-1]), record["scores"], strict=True)))
    standings = table(tmp_path / "standings.csv")
    assert {row["bot"]: float(row["points"]) for row in standings} == points and points.total() == 12
    assert (
        ",".join(standings[0])
        == "rank,bot,games,wins,draws,losses,forfeits,points,sonneborn_berger,elo,elo_low,elo_high"
        ",tie_break,buchholz,byes,seed,reached"
    )
    assert "Points against" in done.stdout and "12/12 games" in done.stderr
    assert {"league.sqlite", "crosstable.csv", "standings.md", "report.html", "logs"} <= set(
        os.listdir(tmp_path)
    )


def test_mixed_partners_show_each_partnership(tmp_path):
    done = league(tmp_path, "random", "greedy", "mirror", "--players", 3, "--partners", "mixed")
    pairs = {(row["bot"], row["partner"]): row["games"] for row in table(tmp_path / "partnerships.csv")}
    assert pairs == {("greedy", "mirror"): "2", ("greedy", "random"): "2", ("mirror", "random"): "2"}
    assert "greedy + mirror" in done.stdout


def test_a_stuck_seat_passes_without_being_asked(tmp_path):
    book = write(tmp_path / "book", "O@b M@a O@b M@a O@b M@a O@b M@a R@c B@d R@c B@d R@c B@d R@c B@d")
    league(tmp_path / "out", "random", "greedy", "--book", book)
    for game in games(tmp_path / "out"):
        assert (game["moves"][game["opening"]], game["times_ms"][game["opening"]], game["faults"]) == (
            "pass",
            None,
            [],
        )


@pytest.mark.parametrize(("flags", "processes"), [([], 1), (["--fresh-process"], 6)])
def test_a_process_is_reused_within_a_pairing_unless_told(tmp_path, flags, processes):
    bot = sdk_bot(tmp_path / "mine.py", "turn.info = identity", "identity = os.urandom(8).hex()")
    league(tmp_path / "out", bot, "random", "--openings", 3, "--jobs", 1, *flags)
    assert len({info for game in games(tmp_path / "out") for info in game["infos"] if info}) == processes


def test_a_league_file_has_paths_relative_to_itself_and_flags_override_it(tmp_path):
    club = tmp_path / ("très long " * 14).strip()
    sdk_bot(club / "ann/bot.py"), sdk_bot(club / "bo/bot.py"), sdk_bot(club / "random.py")
    write(club / "my book.txt", "# mine\n\no@A, m@b\n")
    text = "# The club\nbots = ['ann\\bot.py', 'bo/bot.py', 'random.py']\n\nbook = 'my book.txt'\nout = 'o'\n"
    text += 'move_time = "60,5 S"\nopenings = 9\n'
    (club / "league.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    arena("league", club / "league.toml", "--openings", 1, cwd=tmp_path, env={"TMPDIR": str(club)})
    played = games(club / "o")
    assert {name for game in played for name in game["seats"]} == {"ann/bot", "bo/bot", "random"}
    assert [(game["moves"][:2], game["faults"]) for game in played] == [(["O@a", "M@b"], [])] * 6


def test_a_name_with_a_macs_accents_is_the_name_as_typed(tmp_path):
    sdk_bot(tmp_path / "Rene\u0301.py")
    write(tmp_path / "out/report-public.html", "old")
    done = league(tmp_path / "out", "random", "--gauntlet", tmp_path / "Ren\xe9.py", "--anchor", "Ren\xe9=7")
    assert {row["bot"]: row["elo"] for row in table(tmp_path / "out/standings.csv")}["Ren\xe9"] == "7"
    assert "A gauntlet" in done.stdout and "The page to publish" in done.stderr


def test_names_stay_text(tmp_path):
    names = ["=1+1", "../../up", "a|b <i>*", "\\u001b[2J"]
    for number, name in enumerate(names):
        write(tmp_path / f"bots/{number}/bot.toml", f'name = "{name}"\nrun = ["./missing"]')
    done = league(tmp_path / "out", *(tmp_path / "bots").iterdir())
    assert {row["bot"] for row in table(tmp_path / "out/standings.csv")} == {
        "'=1+1",
        "../../up",
        "a|b <i>*",
        "\\x1b[2J",
    }
    assert "\x1b" not in done.stdout and r"a\|b \<i\>\*" in (tmp_path / "out/standings.md").read_text()
    assert {log.parent.parent for log in tmp_path.rglob("*.log")} == {tmp_path / "out/logs"}


@pytest.mark.slow
def test_a_hundred_entrants_need_few_file_descriptors(tmp_path):
    bots = [sdk_bot(tmp_path / f"bot{number}.py") for number in range(3)]
    # A descriptor leaked for each entrant or each process would pass this limit.
    few = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))  # noqa: E731
    quitters = [write(tmp_path / f"quits{n}/bot.toml", 'run = ["true"]').parent for n in range(96)]
    # This one is in half of the games, and the arena's trial after each failed start is quicker over stdio.
    write(quitters[0] / "bot.toml", 'run = ["true"]\ntransport = "stdio"')
    entrants = [*bots, *quitters, "--gauntlet", quitters[0], "random"]
    league(tmp_path / "out", *entrants, "--jobs", 2, preexec_fn=few)
    assert len(table(tmp_path / "out/standings.csv")) == 100 and len(games(tmp_path / "out")) == 198


def test_a_dry_run_counts_and_changes_nothing(tmp_path):
    assert (
        "6 games: 0 already stored"
        in league(tmp_path / "out", "random", "greedy", "mirror", "--dry-run").stdout
    )
    assert not (tmp_path / "out").exists()
    league(tmp_path / "out", "random", "greedy")
    text = league(tmp_path / "out", "random", "greedy", "mirror", "--dry-run", "--jobs", 1).stdout
    assert "2 already stored" in text and "4 to play" in text and "At most 13." in text


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    ours, theirs = pty.openpty()
    command = [*ARENA, "league", "random", "greedy", "--out", tmp_path]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
        while True:
            shown += screen.read(4096)
    assert process.wait() == 0 and "━".encode() in shown and b"left" in shown


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("gredy random", 'Did you mean "greedy"?'),
        ("manifst random", 'Did you mean "manifest"?'),
        ("gone.py random", "there is nothing at"),
        ("random", "at least 2 entrants"),
        ("--move-time 100", "a bare number has no unit"),
        ("typo.toml", 'unknown key "move_tmie". Did you mean "move_time"?'),
        ("manifest random", 'unknown key "biuld". Did you mean "build"?'),
        ("--out file/results", "Cannot write to file/results"),
        ("--book bad.txt", "bad.txt, line 2"),
        ("--partners mixed", "Add --players 3 or 4"),
        ("--anchor nobody=0", "is not an entrant"),
        ("--max-plies 4", "Raise --max-plies"),
        ("--openings 100000 " + "random " * 12, "past the limit of 10,000,000"),
        ("random " * 1001, "past the limit of 1,000"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_exits_2_before_any_game(tmp_path, arguments, words):
    write(tmp_path / "typo.toml", 'move_tmie = "1s"')
    write(tmp_path / "manifest/bot.toml", 'biuld = ["make"]')
    write(tmp_path / "bad.txt", "O@a\nM@a")
    write(tmp_path / "file", "")
    assert words in arena("league", *arguments.split(), cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "results").exists()


def test_help_has_examples_and_loads_nothing_heavy():
    for arguments in (["--help"], ["league", "--help"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *ARENA[1:], *arguments], capture_output=True, text=True
        )
        loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert "Examples:" in done.stdout and "typer" in loaded
        assert not loaded & {
            "pydantic",
            "numpy",
            "zmq",
            "rich",
            "jinja2",
            "numba",
            "dask",
            "psutil",
            "tabulate",
        }
    assert arena("--version").stdout == f"diam-arena {__version__}\n"
