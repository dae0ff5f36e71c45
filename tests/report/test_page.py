"""report.html in Chromium, against the rules and the other files of real leagues."""

from collections import Counter
from statistics import median_low
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from diam_arena.report.page.content import REPLAYS
from diam_protocol import Game
from diam_protocol._board import SEAT_TEAMS, diam_level
from tests.report.browser import card, drawn_board, figures, go, rows, visiting
from tests.report.made_up_league import crashed, made_up_game, made_up_games, store_league, written
from tests.support import arena, games, league, sdk_bot, table, write

NASTY = """</script><!--<script><img src=x onerror="console.log(1)">&amp;' {{7*7}}"""
NASTY_NAME = """<img src=x>&"#=</script>"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A league with a bot that writes markup everywhere, and crashes when it moves first."""
    root = tmp_path_factory.mktemp("secret-folder")
    on_turn = f"""
        print("private log", {NASTY!r}, flush=True)
        if turn.seat == 0:
            raise RuntimeError("private fault")
        turn.info = "private info " + {NASTY!r}
    """
    sdk_bot(root / "nasty" / "bot.py", on_turn)
    write(root / "nasty" / "bot.toml", f"name = '{NASTY_NAME}'\nrun = ['{{python}}', 'bot.py']")
    league(root / "out", "random", "greedy", root / "nasty", "--openings", "3", "--seed", "987654321")
    return root / "out"


def listed(page):
    return [link.split("=")[1] for link in page.locator("a.game").evaluate_all("all => all.map(a => a.hash)")]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_from_a_crosstable_cell_to_the_last_move(browser, tmp_path, players):
    seats = [("random", "greedy")[team] for team in SEAT_TEAMS[players]]
    written(store_league(tmp_path, ["random", "greedy"], [made_up_game(players, seats, 1)], players=players))
    won = next(game for game in games(tmp_path) if game["reason"] == "diam")
    with visiting(browser, tmp_path / "report.html") as page:
        page.get_by_role("link", name="greedy against random").click()
        page.locator("a.game", has_text=won["id"][:8]).click()
        expect(page.locator(".counter")).to_have_text(f"Ply {won['opening'] - 1} / {len(won['moves']) - 1}")
        page.keyboard.press("Home")
        game = Game(players=players)
        for move in won["moves"]:
            assert drawn_board(page)[:2] == (game.position.board, [])
            to_move, reserve = page.evaluate(
                """() => [document.querySelector(".seat[aria-current]").dataset.seat,
                          [...document.querySelectorAll(".reserve b")].map(each => each.textContent)]"""
            )
            assert int(to_move) == game.position.seat
            assert reserve == [f"{colour}{left}" for colour, left in game.position.reserve.items()]
            page.keyboard.press("ArrowRight")
            game.play(move)
        page.get_by_role("button", name="Start").click()
        page.locator("button.move").last.click()
        board, lit, outlined = drawn_board(page)
        assert board == game.position.board
        target = "abcdefgh".index(won["moves"][-1][2])
        level = diam_level(board[target], board[target - 4])
        assert lit == [(target % 4, level), (target % 4 + 4, level)]
        assert (target, len(board[target])) in outlined
        assert page.locator(".team .seat").evaluate_all(
            "seats => seats.map(seat => seat.parentNode.dataset.state)"
        ) == ["won" if team else "" for team in SEAT_TEAMS[players]]
        expect(page.locator("h1")).to_contain_text(f"{won['seats'][-won['winner']]} wins with a diam")


def test_standings_and_crosstable_equal_the_csv_files_and_sort(browser, played):
    standings = table(played / "standings.csv")
    columns = ("rank", "bot", "points", "games", "wins", "draws", "losses", "forfeits", "sonneborn_berger")
    with visiting(browser, played / "report.html", viewport={"width": 1600, "height": 900}) as page:
        shown = rows(page, ".standings tbody tr")
        assert [row[:9] for row in shown] == [[row[name] for name in columns] for row in standings]
        for row, expected in zip(shown, standings, strict=True):
            assert float(row[9].replace("\N{MINUS SIGN}", "-")) == pytest.approx(
                float(expected["elo"]), abs=0.51
            )
        crosstable = [
            [bot, *(cell and cell.split()[1] for cell in cells)]
            for bot, *cells in rows(page, ".crosstable tbody tr")
        ]
        assert crosstable == [list(row.values()) for row in table(played / "crosstable.csv")]

        assert figures(page.locator(".heading"))["Forfeits"] == str(sum(int(row[7]) for row in shown))

        for falling in (True, False):
            page.get_by_role("button", name="L", exact=True).click()
            losses = [int(row[6]) for row in rows(page, ".standings tbody tr")]
            assert losses == sorted((int(row["losses"]) for row in standings), reverse=falling)


def test_the_list_filters_by_bot_result_and_reason(browser, played):
    records = games(played)
    with visiting(browser, played / "report.html") as page:

        def expect_games(wanted):
            assert wanted
            expect(page.locator("a.game")).to_have_count(len(wanted))
            assert listed(page) == [game["id"] for game in wanted]

        page.get_by_role("link", name="Games", exact=True).click()
        expect_games(records)
        page.locator("[name=of]").select_option("random")
        expect_games(own := [game for game in records if "random" in game["seats"]])
        page.locator("[name=result]").select_option("Won")
        expect_games(won := [game for game in own if game["winner"] == game["seats"].index("random")])
        page.locator("[name=reason]").select_option("crash")
        expect_games([game for game in won if game["reason"] == "crash"])
        page.locator("[name=against]").select_option("greedy")
        expect(page.get_by_text("No game matches")).to_be_visible()


def test_a_bot_and_the_league_in_figures(browser, played):
    records = games(played)
    own = [(game, game["seats"].index("greedy")) for game in records if "greedy" in game["seats"]]
    times = [time for game, seat in own for time in game["times_ms"][seat::2] if time is not None]
    with visiting(browser, played / "report.html") as page:
        page.locator(".standings").get_by_role("link", name="greedy").click()
        expect(page.locator("h1")).to_have_text("greedy")
        for wanted, row in enumerate(rows(card(page, "Results by seat"), "tbody tr")):
            scores = [game["scores"][seat] for game, seat in own if seat == wanted]
            assert row[1:4] == [str(scores.count(score)) for score in (1, 0.5, 0)]
        shown = figures(card(page, "Move times"))
        assert (shown["Moves"], shown["Limit"].split()) == (str(len(times)), ["60", "s"])
        slowest, unit = shown["Slowest"].split()
        assert float(slowest) * {"ms": 1, "s": 1000}[unit] == pytest.approx(max(times), rel=0.01)
        peak = max(game["memory_mb"][seat] or 0 for game, seat in own)
        assert float(figures(card(page, "Memory"))["Peak seen"].split()[0]) == pytest.approx(peak, abs=0.51)

        go(page, "#league")
        endings = {row[0].replace(" ", "_"): int(row[1]) for row in rows(card(page, "How games ended"), "tr")}
        assert endings == Counter(game["reason"] for game in records)
        lengths = [len(game["moves"]) for game in records]
        shown = figures(card(page, "Game lengths"))
        assert [*map(int, shown.values())] == [min(lengths), median_low(lengths), max(lengths)]
        share = sum(game["scores"][0] for game in records) / len(records)
        shown = figures(card(page, "The first player's share"))
        assert int(shown["Of the points"][:-1]) == pytest.approx(100 * share, abs=0.51)
        assert dict(rows(card(page, "Settings"), "tr"))["seed"] == "987654321"


def test_what_a_bot_wrote_stays_text(browser, played):
    chatty = next(
        game for game in games(played) if game["seats"][1] == NASTY_NAME and any(game["infos"][1::2])
    )
    ply = next(ply for ply, info in enumerate(chatty["infos"]) if info and ply % 2)
    with visiting(browser, played / "report.html") as page:
        page.locator(".standings").get_by_role("link", name=NASTY_NAME).click()
        expect(page.locator("h1")).to_have_text(NASTY_NAME)
        expect(card(page, "Faults")).to_contain_text("It forfeited 6 games")
        log = page.locator(".cause details pre").first
        expect(log).to_contain_text(NASTY)
        expect(log).to_contain_text("RuntimeError: private fault")
        page.locator(".cause li a").first.click()
        expect(page.locator(".result")).to_contain_text(f"{NASTY_NAME} crashed")
        go(page, f"#game={chatty['id']}&ply={ply + 1}")
        expect(page.locator(".info")).to_have_text(f"private info {NASTY}")
        for fragment in (
            urlencode({"bot": NASTY}),
            urlencode({"game": NASTY}),
            "games&of=%&page=-1",
            "bot=__proto__",
        ):
            go(page, f"#{fragment}")
            assert (page.locator("h1").count(), page.locator("img").count()) == (1, 0)


def test_the_public_page_holds_nothing_private(browser, played):
    arena("report", played, "--public")
    private, public = ((played / name).read_text("utf-8") for name in ("report.html", "report-public.html"))
    for secret in (
        "private log",
        "private info",
        "private fault",
        "secret-folder",
        "987654321",
    ):
        assert secret in private
        assert secret not in public
    with visiting(browser, played / "report-public.html") as page:
        page.locator(".standings").get_by_role("link", name=NASTY_NAME).click()
        page.locator(".cause li a").first.click()
        expect(page.locator(".result")).to_contain_text("crashed")
        assert page.locator(".debug, pre").count() == 0


def test_without_scripts_it_still_shows_the_standings(browser, played):
    with visiting(browser, played / "report.html", java_script_enabled=False) as page:
        names = page.locator("tbody th").all_inner_texts()
    assert names == [row["bot"] for row in table(played / "standings.csv")]


def test_a_large_league_says_what_it_left_out_and_how_to_get_it(browser, tmp_path):
    names = [f"bot{number}" for number in range(25)]
    report = written(store_league(tmp_path / "a b", names, made_up_games(names, REPLAYS + 200)))
    with visiting(browser, report) as page:
        page.locator("[name=rows]").select_option("Places 21 to 25")
        last = [row["bot"] for row in table(report.with_name("standings.csv"))][20:]
        assert [row[0] for row in rows(page, ".crosstable tbody tr")] == last
        go(page, "#games&page=999")
        expect(page.locator(".card > .note")).to_contain_text(
            f"replays of {REPLAYS:,} of the {REPLAYS + 200:,} games"
        )
        left_out = listed(page)[-1]
        page.locator("a.game").last.click()
        expect(page.locator(".command code")).to_have_text(
            f"diam-arena replay '{report.parent}' {left_out} --html game.html"
        )


def test_mixed_partners_attached_bots_and_unfinished_leagues(browser, tmp_path):
    isolation = ["sandbox", "attached", "sandbox", "sandbox"]
    records = [made_up_game(0, "abcd", isolation=isolation), crashed(made_up_game(1, "acbd"))]
    report = written(store_league(tmp_path, "abcde", records, ["unplayed"], players=4, partners="mixed"))
    with visiting(browser, report) as page:
        expect(page.locator(".status")).to_have_text("Unfinished")
        assert page.locator(".standings td.who:has(.badge) a").all_inner_texts() == ["b"]
        assert {row[0]: row[1] for row in rows(card(page, "Partnerships"), "tbody tr")} == {
            "a + b": "1", "b + d": "1", "a + c": "0", "c + d": "0",
        }  # fmt: skip
        go(page, "#games&reason=crash")
        expect(page.locator("a.game .blame")).to_have_text("a crashed")
        go(page, "#games&fault=c")
        assert listed(page) == [], "it only partnered the bot that crashed"
        go(page, "#games&of=a&against=c")
        assert listed(page) == [records[0].id]
        go(page, f"#game={records[0].id[:5]}")
        expect(page.locator(".seat", has_text="attached")).to_have_attribute("data-seat", "1")
        go(page, "#bot=e")
        expect(page.get_by_text("It has made no move.")).to_be_visible()


def test_a_league_with_no_games_yet(browser, tmp_path):
    with visiting(browser, written(store_league(tmp_path, "ab", [], ["unplayed"]))) as page:
        expect(page.locator("h1")).to_have_text("No games yet")
        for fragment, title in (("#games", "Games"), ("#league", "The league"), ("#bot=a", "a")):
            go(page, fragment)
            expect(page.locator("h1")).to_have_text(title)
