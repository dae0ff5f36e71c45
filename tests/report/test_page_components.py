"""The components as a server uses them: static modules under a strict policy. Then the report's own uses."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler
from shutil import copytree
from socketserver import ThreadingTCPServer

import pytest
from playwright.sync_api import expect

from diam_arena.report.page.assets import STATIC
from diam_arena.report.page.document import component
from diam_arena.report.page.viewer import embed, replay_data
from tests.report.browser import card, drawn_board, figures, go, rows, visiting
from tests.report.gallery import BROKEN, NAMES
from tests.report.made_up_league import data_of, made_up_game
from tests.support import table, write

GAMES = [made_up_game(0, "ab"), made_up_game(1, "ba")]
ROWS = [
    {"rank": rank, "name": name, "href": f"#{name}", "elo": elo, "elo_low": elo - 50, "elo_high": elo + 50}
    for rank, (name, elo) in enumerate({"a": 300, "b": 200, "c": 100, "d": 0, "broken": -3000}.items(), 1)
]


def programme(revealed):
    games = [{"id": game.id, "points": points} for game, points in zip(GAMES, ([1, 0], [0, 1]), strict=True)]
    meeting = {"sides": [{"name": "a"}, {"name": "b"}], "games": games[:revealed]}
    replays = [replay_data(game.seen_from()) for game in GAMES[:revealed]]
    return {
        "title": "Cup",
        "rounds": [{"title": "Final", "meetings": [meeting]}],
        "replays": replays,
        "open": True,
    }


class Strict(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Content-Security-Policy", "default-src 'self'")
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    root = copytree(STATIC, tmp_path_factory.mktemp("site") / "static")
    points = [row | {"at": f"2026-03-0{day}T12:00:00Z"} for day, row in enumerate(ROWS[:4], 1)]
    rivals = [{"name": "a", "against": [[1, 3, 0, 1]]}, {"name": "b", "against": [[0, 1, 0, 3]]}]
    parts = [
        component("theme"),
        component("board", {"position": "OM/-/R/-/-/-/B/-"}),
        embed(replay_data(GAMES[0])),
        component("standings", {"rows": ROWS}),
        component("ratings", {"rows": ROWS}),
        component("history", {"series": [{"name": "a", "points": points}]}),
        component("crosstable", {"rows": rivals}),
        *(component(name, {"rounds": programme(0)["rounds"]}) for name in ("bracket", "rounds")),
        component("show", programme(0)),
    ]
    head = '<link rel="icon" href="logo.svg"><link rel="stylesheet" href="styles/components.css">'
    write(
        root / "index.html",
        f'<!doctype html>{head}{"".join(parts)}<script type="module" src="mount.js"></script>',
    )
    with ThreadingTCPServer(("127.0.0.1", 0), partial(Strict, directory=root)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            with visiting(browser, f"http://127.0.0.1:{server.server_address[1]}/") as page:
                yield page
        finally:
            server.shutdown()


def part(page, name):
    return page.locator(f"[data-component={name}]")


def update(element, data):
    element.evaluate("async (node, data) => (await import('/mount.js')).mounted(node).update(data)", data)


def test_every_component_draws_under_a_strict_policy(served):
    assert drawn_board(part(served, "board"))[0] == ("OM", "", "R", "", "", "", "B", "")
    expect(part(served, "viewer").locator(".result")).to_contain_text("a wins")
    assert rows(part(served, "crosstable"), "tbody tr")[0][2].split()[0] == "75%"
    expect(part(served, "history").locator("figcaption")).to_contain_text("a 0 (")
    heights = part(served, "history").locator("polyline").evaluate("line => [...line.points].map(p => p.y)")
    assert len(heights) == 4 and heights == sorted(heights)
    for name in ("bracket", "rounds"):
        expect(part(served, name).locator(".name")).to_have_text(["a", "b"])


def test_intervals_are_to_scale_and_a_broken_bot_falls_off_it(served):
    chart = part(served, "ratings")
    *bars, _ = (bar.bounding_box() for bar in chart.locator(".interval").all())
    assert bars[0]["width"] > chart.locator(".axis").bounding_box()["width"] / 5
    for step, bar in enumerate(bars):
        assert bar["x"] == pytest.approx(bars[0]["x"] - step * bar["width"], abs=1)
    expect(chart.locator("tr", has_text="broken")).to_contain_text("off the scale")


def test_an_update_keeps_the_order_and_the_focus(served):
    standings = part(served, "standings")
    standings.get_by_role("button", name="Elo").click()
    link = standings.get_by_role("link", name="c", exact=True)
    link.focus()
    update(standings, {"rows": [row | {"elo": 900} if row["name"] == "c" else row for row in ROWS]})
    assert [row[1] for row in rows(standings, "tbody tr")] == ["c", "a", "b", "d", "broken"]
    expect(link).to_be_focused()


def test_a_server_can_reveal_the_show_game_by_game(served):
    show = part(served, "show")
    for revealed, before, after in ((1, "0 . 0", "1 . 0"), (2, "1 . 0", "1 . 1")):
        expect(show.locator("h2")).to_have_text("Waiting for the next game")
        show.locator("header .primary").click()
        update(show, programme(revealed))
        show.get_by_role("button", name="Start").click()
        for score in (before, after):
            expect(show.locator(".scoreboard b")).to_have_text(score.replace(".", "\N{EN DASH}"))
            show.locator("header .primary").click()


@pytest.mark.slow
def test_the_show_of_a_knockout_gives_nothing_away(browser, gallery):
    data = data_of(gallery("knockout"))
    meetings = [each for stage in data["format"]["rounds"] for each in stage["meetings"] if each["played"]]
    with visiting(browser, gallery("knockout")) as page:
        page.get_by_role("link", name="Show", exact=True).click()
        page.get_by_role("link", name="From Quarter-finals").click()
        for seen, meeting in enumerate(meetings):
            names = [side["name"] for side in meeting["sides"]]
            expect(page.locator(".between h2")).to_have_text(f"Next: {names[0]} against {names[1]}")
            assert page.locator(".through").count() == seen + 1, "and the one bye"
            if seen == 0:
                assert page.locator(".round:not(:first-child) bdi").all_inner_texts() == [NAMES[0]]
            if seen == 3:
                page.reload()
            for _ in meeting["played"]:
                page.keyboard.press("n")
                page.keyboard.press("Home")
                assert page.locator(".result, .counter, [data-state=won]").count() == 0
                page.keyboard.press("n")
            score = page.locator(".scoreboard b").inner_text().split()[::2]
            assert [*map(float, score)] == [side["points"] for side in meeting["sides"]]
            page.keyboard.press("n")
        expect(page.locator(".between h2")).to_have_text(f"{NAMES[0]} wins the final")


@pytest.mark.slow
def test_each_format_has_its_own_tables(browser, gallery):
    with visiting(browser, gallery("swiss"), viewport={"width": 1280, "height": 800}) as page:
        standings = table(gallery("swiss").with_name("standings.csv"))
        assert [row[8] for row in rows(page, ".standings tbody tr")] == [row["buchholz"] for row in standings]
        notes = page.locator(".standings .why").all_inner_texts()
        assert notes == [f"Tie-break: {row['tie_break']}" for row in standings if row["tie_break"]] != []
        expect(page.locator(".folded-round summary")).to_have_text(["Round 1", "Round 2", "Round 3"])
        page.locator(".folded-round[open] a.points").first.click()
        expect(page.locator("a.game")).to_have_count(2)
    with visiting(browser, gallery("gauntlet")) as page:
        scores = card(page, f"{NAMES[0]} against each opponent").locator(".why").all_inner_texts()
        assert [score.partition(":")[0] for score in scores] == ["0%", "25%", "50%", "75%"]
    with visiting(browser, gallery("match")) as page:
        assert figures(card(page, "The match"))["Lead in Elo"].startswith("+")
    with visiting(browser, gallery("teams")) as page:
        game = data_of(gallery("teams"))["replays"][0]
        go(page, f"#game={game['id']}")
        expect(page.locator(".team-state .name")).to_have_text(game["team_names"])
    with visiting(browser, gallery("early knockout")) as page:
        assert [each.locator(".berth").count() for each in page.locator(".round").all()] == [8, 4, 2, 1]


def test_an_author_reaches_every_forfeit_and_back_returns_to_the_place(browser, gallery):
    with visiting(browser, gallery("league")) as page:
        page.get_by_role("button", name="Light or dark").click()
        page.reload()
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        go(page, f"#bot={BROKEN}")
        assert page.title().startswith(BROKEN)
        headlines = ["KeyError: 25, at bot.py line 9", "MemoryError, at bot.py line 9"]
        expect(page.locator(".cause .headline")).to_have_text(headlines)
        expect(page.locator(".cure")).to_contain_text("Keep fewer positions.")
        endings = [text.split()[-1] for text in page.locator(".cause .log").all_text_contents()]
        assert sorted(map(int, endings)) == list(range(40))
        is_at_end = (
            "log => log.firstChild.getBoundingClientRect().bottom - log.getBoundingClientRect().bottom"
        )
        assert page.locator(".log").first.evaluate(is_at_end) < 1

        page.get_by_text("29 more games").click()
        link = page.locator(".cause li a").nth(25)
        link.scroll_into_view_if_needed()
        place = page.evaluate("scrollY")
        link.click()
        expect(page.locator(".result")).to_contain_text(headlines[0])
        page.go_back()
        expect(link).to_be_focused()
        assert page.evaluate("scrollY") == place > 500
