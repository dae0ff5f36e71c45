"""diam-arena replay"""

import json
import shlex

import pytest

from diam_arena.errors import InputError
from diam_arena.report import game_file
from diam_arena.report.replay import load_replay, replay_page, replay_text
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove, add_analyses
from diam_protocol import Game
from tests.report.made_up_league import made_up_game, store_league
from tests.support import arena, games, league, sdk_bot, write

GAME = made_up_game(0, ["ann", "bo"])
OTHER = made_up_game(1, ["ann", "bo"], id=GAME.id[:3] + "z" * 13)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    root = tmp_path_factory.mktemp("league")
    on_turn = """
        print("private log \\x1b[2J", flush=True)
        turns.append(turn)
        if len(turns) % 2 == 0:
            os._exit(7)
        turn.info = "private info \\x1b]0;title\\a"
    """
    league(root / "out", sdk_bot(root / "frail.py", on_turn, "turns = []"), "random")
    return root / "out", next(game for game in games(root / "out") if game["reason"] == "crash")


def test_a_game_by_prefix_with_its_logs(played):
    out, game = played
    text = arena("replay", out, game["id"][:6].upper()).stdout
    assert Game(game["moves"]).position.draw() in text
    assert "random wins, because" in text
    assert "exited with status 7" in text
    assert "  | private log \\x1b[2J" in text
    assert "private info \\x1b]0;title\\x07" in text
    assert "\x1b" not in text
    bot = out.parent / "frail.py"
    assert f"diam-arena debug {bot} --game {out} --id {game['id']} --ply {len(game['moves'])}" in text


@pytest.mark.slow
def test_the_debug_command_on_offer_asks_for_that_move(played):
    out, game = played
    ply = next(
        ply
        for ply, seat in enumerate([0, 1] * 9)
        if ply >= game["opening"] and game["seats"][seat] == "frail"
    )
    command = replay_text(load_replay(out, game["id"]), ply).partition("again: diam-arena ")[2].split("\n")[0]
    assert f"frail plays {game['moves'][ply]} " in arena(*shlex.split(command)).stdout


def test_one_line_of_games_jsonl_needs_no_store(played, tmp_path):
    _, game = played
    write(tmp_path / "lost.json", json.dumps(game | {"submission": "a field from a later version"}))
    text = arena("replay", "lost.json", "--ply", "3", cwd=tmp_path).stdout
    assert Game(game["moves"][:3]).position.draw() in text
    assert [path.name for path in tmp_path.iterdir()] == ["lost.json"]


def test_an_export_is_private_unless_told(played, tmp_path):
    out, game = played
    arena("replay", out, game["id"], "--html", tmp_path / "own.html")
    arena("replay", out, game["id"], "--html", tmp_path / "public.html", "--public")
    for secret in ("private log", "private info", "status 7", str(out.parent)):
        assert secret in (tmp_path / "own.html").read_text("utf-8")
        assert secret not in (tmp_path / "public.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "Which game"),
        ([".", "zz"], "No game"),
        ([".", GAME.id[:3]], "Give more of the id"),
        ([".", GAME.id, "--ply", "999"], f"from 0 to {len(GAME.moves)}"),
        ([".", GAME.id, "--html", "league.sqlite"], "like game.html"),
        ([".", GAME.id, "--html", "missing/game.html"], "no folder missing"),
        ([".", GAME.id, "--public"], "Add --html"),
        (["missing", GAME.id], "Cannot read missing"),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    store_league(tmp_path, ["ann", "bo"], [GAME, OTHER])
    assert message in arena("replay", *arguments, status=2, cwd=tmp_path).stderr


def test_marks_and_attached_bots(tmp_path):
    game = made_up_game(0, ["ann", "bo"], isolation=["sandbox", "attached"])
    with Store.open(store_league(tmp_path, game.seats, [game])) as store:
        mark = MarkedMove(14, ("c2d", "M@a"), ("O@f",), loses_in=5)
        add_analyses(store, {game.id: GameAnalysis(7, (mark,), (9, 9), (0, 0))})
    replay = load_replay(tmp_path, game.id)
    text = replay_text(replay)
    assert "ply 14, ann: c2d loses in 5; O@f holds\n  How c2d loses: c2d M@a\n" in text
    assert "searched to 7 plies" in text
    assert "bo (team 1, places M and B; attached" in text
    assert list(replay.debug) == ["ann"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_file_as_editors_and_shells_save_it(tmp_path, encoding, indent):
    text = json.dumps(json.loads(GAME.to_json()), indent=indent)
    (tmp_path / "game").write_text(f"\n{text}\n\n", encoding, newline="\r\n")
    assert load_replay(tmp_path / "game").record == GAME


@pytest.mark.parametrize("streamed", [False, True])
def test_a_file_of_several_games_needs_an_id(tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(game_file, "_LONGEST_LINE", max(len(GAME.to_json()), len(OTHER.to_json())) + 2)
    path = write(tmp_path / "games.jsonl", f"{GAME.to_json()}\n{OTHER.to_json()}\n")
    assert load_replay(path, OTHER.id[:4]).record == OTHER
    for prefix, message in ((None, "Add the id"), (GAME.id[:3], "more of the id"), ("zz", "No game")):
        with pytest.raises(InputError, match=message):
            load_replay(path, prefix)


@pytest.mark.parametrize(
    "text", ["", "rank,bot\n1,ann", "[]", '{"id": 1}', '{"id": "a"}', "[" * 99_999, "\0\xff"], ids=len
)
def test_a_file_that_is_no_game(tmp_path, text):
    with pytest.raises(InputError, match=r"games\.jsonl"):
        load_replay(write(tmp_path / "file", text))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"moves": ["M@a", *GAME.moves[1:]]}, "illegal at ply 0"),
        ({"moves": 3}, "moves: "),
        ({"players": 5}, "5 players"),
        ({"seats": ["ann"]}, "2 players"),
        ({"infos": []}, "differ in length"),
        ({"opening": -1}, "differ in length"),
        ({"times_ms": [float("nan")] * len(GAME.moves)}, "not a number"),
        ({"winner": 1}, "do not lead"),
        ({"reason": "crash"}, "do not lead"),
        ({"faults": [{"seat": 2, "reason": "crash", "detail": ""}]}, "unknown seat"),
    ],
)
def test_an_edited_game_is_refused_with_the_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_replay(write(tmp_path / "game", json.dumps(json.loads(GAME.to_json()) | changes)))


def test_an_export_replaces_a_game_and_says_so_but_never_the_report(played, tmp_path):
    out, game = played
    before = (out / "report.html").read_bytes()
    refusal = arena("replay", out, game["id"], "--html", out / "report.html", status=2).stderr
    assert "not an exported game" in refusal
    assert (out / "report.html").read_bytes() == before
    page = write(tmp_path / "game.html", replay_page(load_replay(out, game["id"])))
    assert "Replaced the game in" in arena("replay", out, game["id"], "--html", page).stderr
