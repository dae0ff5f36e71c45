import shutil
import sqlite3
from contextlib import closing

import pytest

from diam_arena.errors import InputError, MachineError
from diam_arena.files import replacing
from diam_arena.referee.records import Fault
from diam_arena.store import Store, logs
from tests.support import ROOT, arena, games, league

FORMAT_1 = ROOT / "tests/store/formats/1"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    shutil.copy(FORMAT_1 / "league.sqlite", tmp_path / "out")
    return tmp_path / "out"


def sql(out, statement):
    with closing(sqlite3.connect(out / "league.sqlite")) as connection, connection:
        connection.execute(statement)


def test_a_store_of_format_1_opens_whole(out):
    arena("report", out)
    for game, expected in zip(games(out), games(FORMAT_1), strict=True):
        assert game.items() >= expected.items()


def test_a_league_stored_in_format_1_resumes_under_the_same_ids(out):
    bots = sorted(FORMAT_1.glob("*.py"))
    done = arena("league", *bots, "--openings", 2, "--dry-run", "--out", out)
    assert "4 games: 4 already stored" in done.stdout


def overwrite(out, start, data):
    with (out / "league.sqlite").open("r+b") as file:
        file.seek(start)
        file.write(data)


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda out: sql(out, "PRAGMA user_version = 99"), "format 99, from a newer Diam Arena"),
        (lambda out: sql(out, "PRAGMA application_id = 7"), "some other program's"),
        (lambda out: overwrite(out, 0, b"not a database"), "is damaged"),
        (lambda out: overwrite(out, 8192, b"\xff" * 8192), "is damaged"),
        (lambda out: sql(out, "UPDATE games SET record = replace(record, 'winner', 'winnex')"), "checksum"),
    ],
    ids=["newer", "foreign", "header", "pages", "altered"],
)
def test_an_unfit_store_is_named_and_left_as_it_is(out, harm, words):
    harm(out)
    before = (out / "league.sqlite").read_bytes()
    assert words in league(out, "random", "greedy", status=2).stderr
    assert words in arena("report", out, status=2).stderr
    assert (out / "league.sqlite").read_bytes() == before


def test_a_game_is_found_by_a_prefix_that_stays_text(out):
    with Store.open(out) as store:
        first = next(store.games())
        assert store.find(first.id[:6].upper()) == first
        for prefix, words in (("", "Several games"), ("%", "No game"), ("' OR 1 --", "No game")):
            with pytest.raises(InputError, match=words):
                store.find(prefix)


def test_a_derived_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "standings.csv"
    path.write_text("old")
    with pytest.raises(MachineError, match="Free some space"), replacing(path) as file:
        file.write("half")
        raise OSError(28, "No space left on device")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_a_bots_logs_are_capped_but_its_faults_are_still_kept(out, monkeypatch):
    monkeypatch.setattr(logs, "BYTES_PER_BOT", 20_000)
    with Store.open(out) as store:
        record = next(store.games())
    writer = logs.LogWriter(out)
    for number in range(9):
        record.id, record.faults = f"game{number}", [Fault(0, "crash", "fell over")] * (number == 8)
        writer.write(record, ["x" * 10_000, ""], [])
    assert sorted(path.name for path in out.glob("logs/*/*")) == [f"game{n}-seat0.log" for n in (0, 1, 8)]
