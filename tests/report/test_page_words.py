"""What the pages say, and to whom. No browser is needed to read their data."""

from dataclasses import replace

import pytest

from diam_arena.game.records import Fault
from diam_arena.report.entrant_pages import write_entrant_pages
from diam_arena.report.outcome import outcome_text
from diam_arena.report.page import assets
from diam_arena.report.page.viewer import replay_data
from diam_arena.report.results import write_results
from diam_arena.results.store import Store
from diam_arena.results.store.logs import LogWriter
from tests.report.gallery import NAMES
from tests.report.made_up_league import crashed, data_of, made_up_game, store_league, written
from tests.support import arena, write

GAME = made_up_game(0, "abcd")
BOTH = {"winner": None, "scores": [0.0, 0.0], "reason": "no_start"}


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (replace(GAME, moves=["O@a"] * 9), "a and b win with a diam against c and d"),
        (replace(GAME, moves=["O@a"] * 10), "a and b win with a diam that c made"),
        (crashed(GAME), "c and d win, because a crashed"),
        (crashed(made_up_game(0, "aabb")), "b wins, because a crashed"),
        (replace(GAME, moves=["O@a"] * 7, reason="resign"), "a and b win, because d resigned"),
        (replace(GAME, winner=None, reason="repetition"), "Drawn, because the position came up a third time"),
        (
            replace(GAME, **BOTH, faults=[Fault(0, "no_start", ""), Fault(2, "memory", "")]),
            "Both sides lose, because a did not start and c used too much memory",
        ),
    ],
)
def test_a_result_names_the_winner_and_the_one_at_fault(record, words):
    assert outcome_text(record) == words


def test_a_listed_game_has_the_sentence_of_its_replay_and_games_share_their_sentences(tmp_path):
    seatings = ["abcd", "cdab", "aabb", "ccdd", "ddaa"]
    won = [made_up_game(number, seats) for number, seats in enumerate(seatings)]
    lost = [crashed(made_up_game(101 + number, seats)) for number, seats in enumerate(seatings)]
    data = data_of(written(store_league(tmp_path, "abcd", won + lost, players=4)))
    listed = []
    for kind in data["list"]["kinds"]:
        seated, outcome, _ = data["kinds"][kind]
        listed.append(data["outcomes"][outcome]["text"].format(*(data["names"][bot] for bot in seated)))
    assert listed == [outcome_text(game) for game in won + lost]
    assert len(data["outcomes"]) < len(data["kinds"])


def test_a_game_seen_from_a_seat_holds_nothing_private_of_the_others():
    game = crashed(made_up_game(0, "abcd", seeds=[11, 12, 13, 14], host="secret"), "secret", cause="secret")
    game = replace(game, infos=[f"secret {ply}" for ply in range(8)], hello_names=["secret"] * 4)
    assert "secret" not in game.seen_from().to_json()
    second = game.seen_from(game.seats_of({"b"}))
    assert (second.seeds, second.faults) == ([0, 12, 0, 0], [Fault(0, "crash", "")])
    assert [*filter(None, second.infos)] == ["secret 2", "secret 6"]
    assert game.seen_from([0]).faults == game.faults


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("gauntlet", f"{NAMES[0]} takes 12 of 32 points from 4 opponents"),
        ("match", f"{NAMES[0]} is stronger than {NAMES[1]}"),
        ("knockout", f"{NAMES[0]} wins the final"),
        ("early knockout", "The knockout has reached the round of 16"),
        ("ladder", "tops the ladder"),
    ],
)
def test_the_heading_goes_by_the_format(gallery, kind, words):
    assert data_of(gallery(kind))["headline"][0].endswith(words)


def test_bots_without_a_point_share_no_first_place(tmp_path):
    lost = replace(
        made_up_game(0, "ab"), **BOTH, faults=[Fault(0, "no_start", "x"), Fault(1, "no_start", "x")]
    )
    data = data_of(written(store_league(tmp_path, "ab", [lost])))
    assert (data["headline"][0], data["forfeits"]) == ("No bot has scored", 2)


def test_a_fault_of_release_1_shows_its_detail_and_a_withheld_one_nothing():
    (old,) = replay_data(crashed(GAME, "exited with status 1. Its log ends:\nKeyError: 25"))["faults"]
    assert (old["headline"], old["log"]) == ("exited with status 1.", "KeyError: 25")
    assert replay_data(crashed(GAME, "", cause="secret"))["faults"] == [{"seat": 0, "reason": "crash"}]


def test_an_entrants_page_has_its_own_logs_and_nothing_private_of_a_rival(tmp_path):
    names, folder = ["ann", "../Bo", "cy"], tmp_path / "secret-folder"
    records = []
    for seats in (names[:2], names[1::-1], names[1:]):
        game = made_up_game(len(records), seats, winner=1)
        game.infos = [f"info of {seats[ply % 2]}" for ply in range(len(game.moves))]
        said = {part: f"{part} of {seats[0]}" for part in ("cause", "cure", "log")}
        records += [game, crashed(replace(game, id=game.id[::-1]), f"detail of {seats[0]}", **said)]
    store_league(folder, names, records, skipped={"di": "No /secret-folder/di."}, seed=987654321)
    for record in records:
        LogWriter(folder).write(record, [f"print of {name}" for name in record.seats], [])
    assert "Send each to its own author" in arena("report", folder, "--entrants").stderr
    pages = {data_of(page)["entrant"]: page for page in (folder / "entrants").iterdir()}
    assert sorted(pages) == sorted(names)
    for name, page in pages.items():
        text = page.read_text("utf-8")
        assert [other for other in names if f" of {other}" in text] == [name]
        assert not any(secret in text for secret in ("secret-folder", "/made/up", "987654321"))
        assert {game["id"] for game in data_of(page)["replays"]} == {g.id for g in records if name in g.seats}
    for part in ("info", "cause", "cure", "log", "print"):
        assert f"{part} of ann" in pages["ann"].read_text("utf-8")


def test_a_team_is_one_row_and_has_one_page(gallery):
    with Store.open(gallery("teams").parent) as store:
        pages = [data_of(page) for page in write_entrant_pages(store).iterdir()]
    assert sorted(page["entrant"] for page in pages) == ["Blue Jays", "Grey Seals", "Red Pandas"]
    assert {bot["name"]: bot["members"] for bot in pages[0]["bots"]}["Red Pandas"] == NAMES[:2]
    report = data_of(gallery("teams"))
    assert report["headline"][0] == "3 teams share first place"
    members = {bot["name"]: bot["members"] for bot in report["bots"]}
    for game in (*report["replays"], *pages[0]["replays"]):
        assert sorted(members[game["team_names"][1]]) == sorted(game["seats"][2:])


def test_a_public_page_follows_the_results_once_it_has_been_asked_for(tmp_path):
    first, second = made_up_game(0, "ab"), made_up_game(1, "ba")
    public = tmp_path / "report-public.html"

    def report(*records, **settings):
        with Store.open(store_league(tmp_path, "ab", records, **settings)) as store:
            write_results(store)

    report(first)
    assert not public.exists()
    written(tmp_path)
    report(first, second, title="Final")
    assert [data_of(public)[key] for key in ("games", "title", "public")] == [2, "Final", True]


@pytest.mark.parametrize("line", ['import * as all from "./a.js";', "export default 1;", 'f("</script>");'])
def test_a_module_that_cannot_be_joined_is_refused(tmp_path, monkeypatch, line):
    monkeypatch.setattr(assets, "STATIC", write(tmp_path / "odd.js", line + "\n").parent)
    with pytest.raises(ValueError, match=r"odd\.js cannot be put in a page"):
        assets.script("odd.js")
