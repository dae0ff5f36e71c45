import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from diam_arena import open_results
from diam_arena.errors import InputError, MachineError
from diam_arena.files import replacing
from diam_arena.game.records import Fault
from diam_arena.results.store import Store, connection, database, logs
from diam_arena.results.store.analyses import GameAnalysis, add_analyses, analysis_of
from diam_arena.system import folders
from tests.support import ROOT

FORMAT_1 = ROOT / "tests/results/store/formats/1"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    shutil.copy(FORMAT_1 / "league.sqlite", tmp_path / "out")
    return tmp_path / "out"


def sql(out, statement):
    with closing(sqlite3.connect(out / "league.sqlite")) as connection, connection:
        connection.execute(statement)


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
    for use in (Store.open_to_write, open_results):
        with pytest.raises(InputError, match=words):
            use(out)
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


def test_a_large_store_is_opened_without_being_read_and_its_damage_is_still_found(out, monkeypatch):
    Store.open_to_write(out).close()
    sql(out, "UPDATE games SET record = replace(record, 'winner', 'winnex') WHERE number = 3")
    with pytest.raises(InputError, match="checksum"):
        Store.open_to_write(out)
    monkeypatch.setattr(database, "_CHECKED_WHOLE", 0)
    with Store.open_to_write(out) as store, pytest.raises(InputError, match="checksum"):
        list(store.games())


def test_an_analysis_waits_for_a_league_that_is_storing_games(out):
    analysis, has_asked = GameAnalysis(3, (), (0, 0), (0, 0)), threading.Event()

    def analyse():
        with Store.open(out) as reader:
            reader.connection.set_trace_callback(lambda text: text.startswith("BEGIN") and has_asked.set())
            add_analyses(reader, {"game": analysis})

    with Store.open_to_write(out) as store, ThreadPoolExecutor() as pool:
        with store.writing() as writer:
            writer.execute("UPDATE runs SET run = run || ' '")
            analysing = pool.submit(analyse)
            has_asked.wait()
            # It must still be waiting, where it used to fail at once.
            assert not wait([analysing], 0.2).done
        analysing.result()
        assert analysis_of(store, "game") == analysis


def test_a_league_waits_for_an_analysis_that_is_being_stored(out, monkeypatch):
    Store.open_to_write(out).close()
    with Store.open(out) as analysing:
        analysing.connection.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(connection.time, "sleep", lambda _: analysing.connection.commit())
        with Store.open_to_write(out) as store:
            assert store.value("PRAGMA journal_mode") == "wal"


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"\\server\share\a b\x"), "file:////server/share/a%20b/x"),
        (PureWindowsPath(r"C:\a\x"), "file:///C:/a/x"),
        (PurePosixPath("/a?/x#"), "file:///a%3F/x%23"),
    ],
    ids=str,
)
def test_a_paths_address_is_one_that_sqlite_takes(path, address):
    assert connection.address_of(path) == address


@pytest.mark.parametrize(("kind", "journal"), [("nfs4", "delete"), ("fuse.sshfs", "delete"), ("ext4", "wal")])
def test_a_store_on_a_network_gets_a_journal_that_is_safe_there(out, monkeypatch, kind, journal):
    mounts = [("/", "cifs"), (str(out.resolve()), "smb3"), (str(out.resolve()), kind), (f"{out}side", "nfs")]
    monkeypatch.setattr(folders, "_mounts", lambda: mounts)
    with Store.open_to_write(out) as store:
        assert store.value("PRAGMA journal_mode") == journal
