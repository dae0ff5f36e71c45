"""What the page keeps of a league that is too large to keep whole."""

import json

import pytest

from diam_arena.report.page import content, listing
from diam_arena.report.page.collector import Collector
from diam_arena.report.page.document import report_document
from diam_arena.report.page.figures import PER_DECADE
from tests.report.made_up_league import crashed, data_of, made_up_game, store_league, written
from tests.support import arena


def page_data(folder, name="report.html"):
    return data_of(written(folder).with_name(name))


def test_replays_prefer_forfeits_and_upsets_and_cover_every_kind(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "REPLAYS", 10)
    expected = [made_up_game(number, ["strong", "weak"]) for number in range(100)]
    forfeits = [crashed(made_up_game(number, ["weak", "strong"])) for number in range(100, 130)]
    upsets = [made_up_game(number, ["strong", "weak"], winner=1) for number in range(130, 133)]
    rare = made_up_game(133, ["weak", "strong"], winner=1)
    data = page_data(store_league(tmp_path, ["strong", "weak"], [*expected, *forfeits, *upsets, rare]))
    replays = {game["id"]: game for game in data["replays"]}
    assert len(replays) == 10
    assert list(replays)[:7] == [game.id for game in forfeits[:4] + upsets]
    assert {expected[0].id, rare.id} <= replays.keys()
    assert [game for game in replays if replays[game]["upset"]] == [game.id for game in upsets]


def test_talkative_bots_do_not_swell_the_page(tmp_path):
    records = [made_up_game(number, "ab") for number in range(120)]
    for record in records:
        record.infos = ["<" * 1000] * len(record.moves)
    assert 10 < len(page_data(store_league(tmp_path, "ab", records))["replays"]) < 120
    empty = data_of(tmp_path / "report.html") | {"replays": []}
    assert (tmp_path / "report.html").stat().st_size < content.REPLAY_BYTES + len(
        report_document(empty)
    ) + 1000


def test_past_its_limit_the_list_grows_only_by_rare_games_and_keeps_the_newest(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "LISTED", 50)
    records = [made_up_game(number, "ab") for number in range(300)]
    records[150] = crashed(records[150])
    data = page_data(store_league(tmp_path, "ab", records))
    assert data["list"]["ids"].split() == [game.id for game in [*records[:50], records[150], *records[-20:]]]
    assert sum(kind[-1] for kind in data["kinds"]) == 300


@pytest.mark.parametrize(
    ("seats", "plies"), [("ab", "abab"), ("abc", "abac"), ("abcd", "acbd"), ("aabb", "abab")]
)
def test_each_time_goes_to_the_bot_that_moved(seats, plies):
    took = {"a": 0.0, "b": 1.0, "c": 10.0, "d": 100.0}
    record = made_up_game(0, seats)
    record.times_ms = [None, None, *(took[plies[ply % 4]] for ply in range(2, 11))]
    collector = Collector("abcd")
    for _ in range(3000):
        collector.add(record)
    for number, (bot, time) in enumerate(took.items()):
        moves = 3000 * (plies * 3)[2:11].count(bot)
        first = (number - 1 if time else -3) * PER_DECADE
        expected = {"first": first, "bins": [moves], "mean": time, "slowest": time} if moves else None
        assert collector.times.of(number) == expected


def test_the_public_page_names_no_path_from_the_settings(tmp_path):
    paths = dict.fromkeys(("book", "gauntlet", "cluster", "out"), "/secret/path")
    store_league(tmp_path, "ab", [made_up_game(0, "ab")], skipped={"c": "No /secret/path."}, **paths)
    assert json.dumps(page_data(tmp_path)).count("/secret/path") == 5
    public = json.dumps(page_data(tmp_path, "report-public.html"))
    assert "c was left out." in public
    assert not any(path in public for path in ("/secret", "/made/up", str(tmp_path)))


def test_report_makes_every_derived_file_again(tmp_path):
    page_data(store_league(tmp_path, "ab", [made_up_game(0, "ab"), crashed(made_up_game(1, "ba"))]))
    derived = {path: path.read_bytes() for path in tmp_path.glob("[!.]*") if path.suffix != ".sqlite"}
    assert len(derived) == 7
    for path in derived:
        path.unlink()
    assert "report-public.html" in arena("report", tmp_path, "--public").stderr
    assert {path: path.read_bytes() for path in derived} == derived


def test_report_wants_a_results_folder(tmp_path):
    assert "has no league.sqlite" in arena("report", tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == []
