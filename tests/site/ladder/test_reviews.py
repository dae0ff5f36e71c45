import pytest

from diam_arena.game import solver
from diam_arena.report.outcome import losing_ply
from diam_arena.results.analysis import review_game
from diam_arena.site.ladder.reviews import REVIEWS
from tests.site.world import browser_of
from tests.support import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def lost(world):
    yield world.games[2]
    REVIEWS.close()


def test_a_loss_opens_at_the_blunder_for_its_loser(world, lost):
    pytest.importorskip("numba")
    ann, page = browser_of(world.ann), f"/c/main/games/{lost.id}"
    wait_until(lambda: "still looking" not in ann.get(page).text, seconds=180)
    found = review_game(solver.Solver(1 << 20), lost, 9)
    assert REVIEWS.of(lost).analysis == found and found.marks
    shown = ann.get(page).context
    [decisive] = [mark["ply"] for mark in shown["replay"]["marks"] if mark["decisive"]]
    assert shown["ply"] == decisive + 1 == losing_ply(lost, found) + 1
    assert browser_of(world.cy).get(page).context["ply"] is None


def test_without_the_solver_a_loss_opens_at_the_last_move(world, lost, monkeypatch):
    monkeypatch.setattr(solver, "available", lambda: False)
    shown = browser_of(world.ann).get(f"/c/main/games/{lost.id}").context
    assert (shown["ply"], shown["is_awaited"]) == (losing_ply(lost, None) + 1, False)
