import io
import json
import shutil

import pytest

from diam_arena import Entrant, InputError, play_league
from diam_arena.cli.games import command
from tests.support import ROOT, arena, games, sdk_bot

pandas = pytest.importorskip("pandas", reason="needs pandas")

INFO = '=1+1, "é"\n\x1b[2J'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """`early` played in the first run only. In the second, `quits` resigns and `talks` sets an info."""
    folder = tmp_path_factory.mktemp("games")
    talks = sdk_bot(folder / "talks.py", f"turn.info = {INFO!r}")
    quits = sdk_bot(folder / "quits.py", "return RESIGN")
    for bots in ([Entrant(talks, name="early"), quits], [talks, quits, "greedy"]):
        play_league(bots, openings=2, move_time="60s", start_time="60s", jobs=1, out=folder / "out")
    return folder / "out"


@pytest.fixture
def rows(out, capsys):
    def listed(folder=out, **flags):
        command(str(folder), as_json=True, **flags)
        return json.loads(capsys.readouterr().out)

    return listed


def test_each_filter_finds_what_games_jsonl_holds(out, rows):
    def ids(test):
        return sorted(game["id"] for game in games(out) if test(game))

    def found(**flags):
        return sorted(row["id"] for row in rows(**flags))

    assert found() == ids(bool) and len(found()) == 12
    assert found(bot="talks") == found(opponent="talks") == ids(lambda game: "talks" in game["seats"])
    assert found(bot="talks", opponent="greedy") == ids(lambda game: "quits" not in game["seats"])
    assert (
        found(reason="RESIGN") == found(bot="quits", result="loss") == found(opponent="quits", result="win")
    )
    assert found(reason="resign") == ids(lambda game: "quits" in game["seats"])
    assert found(bot="quits", result="win") == found(result="draw") == []
    assert [len(found(**flags)) for flags in ({"run": 1}, {"every": True}, {"limit": 5})] == [4, 16, 5]
    assert found(bot="early", every=True) == found(run=1)


def test_a_game_is_seen_from_the_side_that_was_asked_for(rows):
    assert {row["team"] for row in rows()} == {0}
    assert {(row["bot"], row["result"], row["score"]) for row in rows(bot="quits")} == {("quits", "loss", 0)}
    assert {(row["opponent"], row["result"]) for row in rows(opponent="quits")} == {("quits", "win")}
    assert {row["team"] for row in rows(bot="quits")} == {0, 1}


def test_pandas_reads_both_tables_as_they_are(out, rows):
    printed = arena("games", out, "--moves", "--csv", env={"PYTHONIOENCODING": "ascii"}).stdout
    moves, table = pandas.read_csv(io.StringIO(printed)), pandas.read_json(io.StringIO(json.dumps(rows())))
    assert [moves[name].dtype.kind for name in ("ply", "from_book", "time_ms", "score")] == [*"ibff"]
    assert moves.groupby("id")["move"].agg(" ".join).to_dict() == dict(
        zip(table["id"], table["moves"], strict=True)
    )
    assert moves["time_ms"].isna().equals(moves["from_book"])
    assert set(moves["info"].dropna()) == {"'" + INFO.replace("\x1b", "\\x1b")}
    assert {row["info"] for row in rows(moves=True) if row["bot"] == "talks"} == {None, INFO}
    assert set(moves[moves["bot"] == "quits"]["score"]) == {0}


def test_the_table_says_how_many_there_are_and_keeps_a_bots_text_harmless(out, capsys):
    command(str(out), bot="talks", opponent="greedy", moves=True, limit=1)
    printed, notes = capsys.readouterr()
    assert "\\x1b[2J" in printed and "\x1b" not in printed
    assert "4 games, of which these are the first 1" in notes


def test_a_folder_of_release_1(tmp_path, rows):
    folder = shutil.copytree(ROOT / "tests/results/store/formats/1", tmp_path / "old")
    assert {row["id"] for row in rows(folder, bot="first")} == {game["id"] for game in games(folder)}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"bot": "greedi"}, 'Did you mean "greedy"'),
        ({"opponent": "early"}, "only in other runs"),
        ({"result": "win"}, "Add --bot"),
        ({"reason": "time-out"}, 'Did you mean "timeout"'),
        ({"as_csv": True}, "not both"),
        ({"run": 1, "every": True}, "not both"),
    ],
)
def test_a_mistake_is_explained(rows, flags, words):
    with pytest.raises(InputError, match=words):
        rows(**flags)
