"""The replay viewer in Chromium: exported alone, and embedded several times in another page."""

import re

from markupsafe import Markup
from playwright.sync_api import expect

from diam_arena.report.page.document import document
from diam_arena.report.page.viewer import embed, replay_data
from diam_arena.report.results import write_results
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove, add_analyses
from diam_protocol import Game
from tests.report.browser import drawn_board, go, visiting
from tests.report.gallery import MARKED, NAMES
from tests.report.made_up_league import crashed, made_up_game, store_league
from tests.support import arena, write

GAME = made_up_game(0, ["ann", "bo"])


def board_after(moves):
    return Game(moves).position.board


def test_an_exported_game_steps_plays_scrubs_and_links(browser, tmp_path):
    arena("replay", write(tmp_path / "game.json", GAME.to_json()), "--html", tmp_path / "game.html")
    plies = len(GAME.moves)
    with visiting(browser, tmp_path / "game.html") as page:

        def expect_ply(ply):
            expect(page.locator(".counter")).to_have_text(f"Ply {ply - 1} / {plies - 1}")
            assert drawn_board(page)[0] == board_after(GAME.moves[:ply])

        page.get_by_role("button", name="Forward").click()
        expect_ply(5)
        expect(page.locator(".caption")).to_contain_text(f"{GAME.moves[4]}Ply 4 · ann")
        expect(page.locator(".caption")).to_contain_text("0.5 ms")
        page.keyboard.press("ArrowLeft")
        expect_ply(4)
        page.get_by_role("slider").fill("9")
        page.get_by_role("slider").press("ArrowRight")
        expect_ply(10)
        expect(page).to_have_url(re.compile(f"#game={GAME.id}&ply=10$"))
        page.reload()
        expect_ply(10)
        go(page, f"#ply={plies - 3}")
        page.get_by_role("button", name="Forward").click()
        # Space plays, and does not press Forward again.
        page.keyboard.press("Space")
        expect_ply(plies)
        expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()


def test_marks_show_their_lines_and_moves_offer_debug(browser, tmp_path):
    position = Game(GAME.moves[:6]).position
    better = next(move for move in position.legal_moves() if move != GAME.moves[6])
    line = (better, position.play(better).legal_moves()[0])
    mark = MarkedMove(6, tuple(GAME.moves[6:]), line, loses_in=5)
    forfeit = crashed(made_up_game(1, ["bo", "ann"]))
    with Store.open(store_league(tmp_path, ["ann", "bo"], [GAME, forfeit])) as store:
        add_analyses(store, {GAME.id: GameAnalysis(9, (mark,), (12, 11), (0, 3))})
        write_results(store)
    with visiting(browser, tmp_path / "report.html") as page:
        go(page, "#bot=ann")
        expect(page.locator(".card", has_text="Blunders")).to_contain_text("1 in 12 moves")
        go(page, f"#game={GAME.id}")
        expect(page.locator(".marks")).to_contain_text("searched to 9 plies")
        assert page.locator(".debug").count() == 0, "an opening move is not the bot's"
        page.get_by_role("button", name=f"Ply 6, ann: {GAME.moves[6]} loses in 5; {better} holds").click()
        expect(page.locator(".debug code")).to_have_text(
            f"diam-arena debug /made/up/ann.py --game {tmp_path} --id {GAME.id} --ply 6"
        )
        page.get_by_role("button", name=f"{better} instead").click()
        page.keyboard.press("End")
        expect(page.locator(".caption")).to_contain_text("The solver, in place of bo")
        assert drawn_board(page)[0] == board_after([*GAME.moves[:6], *line])
        page.get_by_role("button", name="Back to the game").click()
        assert drawn_board(page)[0] == board_after(GAME.moves[:7])

        go(page, f"#game={forfeit.id}&ply=8")
        expect(page.locator(".debug code")).to_contain_text(
            f"bo.py --game {tmp_path} --id {forfeit.id} --ply 8"
        )


def test_embedded_viewers_keep_to_themselves(browser, tmp_path):
    other = crashed(made_up_game(1, ['"><i>', "bo"]), "</div><i>")
    body = Markup("{}<details><summary>More</summary>{}</details>").format(
        embed(replay_data(GAME), ply=7), embed(replay_data(other))
    )
    with visiting(browser, write(tmp_path / "page.html", document("</title><i>", body))) as page:
        first, second = page.locator(".viewer").all()
        page.get_by_text("More").click()
        expect(second.locator(".result pre")).to_have_text("</div><i>")
        second.press("ArrowLeft")
        assert drawn_board(first)[0] == board_after(GAME.moves[:7])
        assert drawn_board(second)[0] == board_after(other.moves[:-1])
        assert (page.title(), page.locator("i").count()) == ("</title><i>", 0)


def test_a_pass_leaves_the_board_as_it_was(browser, tmp_path):
    moves = ["O@a", "M@a", "O@a", "M@a", "O@b", "M@b", "O@b", "M@b", "pass"]
    # The viewer judges no move, so any board will do.
    record = made_up_game(0, "ab", moves=moves, times_ms=[None] * 9, infos=[None] * 9, reason="resign")
    with visiting(
        browser, write(tmp_path / "page.html", document("Pass", embed(replay_data(record))))
    ) as page:
        assert drawn_board(page) == (board_after(moves[:8]), [], [])
        expect(page.locator(".caption")).to_contain_text("a had no legal move")
        expect(page.locator(".result")).to_have_text("a wins, because b resigned.")


def test_on_a_phone_marks_bring_the_board_and_the_list_holds_still(browser, gallery):
    with visiting(browser, gallery("league"), viewport={"width": 390, "height": 664}) as page:
        go(page, f"#game={MARKED.id}&ply=999")
        for part in ("h1", ".board", ".controls"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        expect(page.locator(".debug")).to_contain_text(f"Ask {NAMES[0]} for ply 8")
        page.get_by_text("The full rules").click()
        expect(page.get_by_text("c2d shifts level 2")).to_be_visible()

        page.locator(".mark.decisive").click()
        expect(page.locator(".board")).to_be_in_viewport(ratio=1)
        expect(page.locator(".notes")).to_contain_text(f"The move that lost the game. Ply 8, {NAMES[0]}:")
        page.keyboard.press("m")
        expect(page.locator(".notes")).to_contain_text(f"Ply 5, {NAMES[1]}:")

        page.locator("button.move").nth(12).dblclick()
        expect(page.locator(".caption")).to_contain_text("Ply 12 ")
        expect(page.locator(".counter")).to_contain_text("Ply 12 ")


def test_a_pair_on_level_1_is_said_to_be_no_diam(browser, tmp_path):
    moves = ["O@a", "M@b", "O@e", "M@c"]
    record = made_up_game(0, "ab", 1, moves=moves, times_ms=[None] * 4, infos=[None] * 4, reason="resign")
    page = write(tmp_path / "page.html", document("Pair", embed(replay_data(record), ply=3)))
    with visiting(browser, page) as page:
        expect(page.locator(".caption")).to_contain_text("a pair on level 1 is no diam")
        assert drawn_board(page)[1] == []
