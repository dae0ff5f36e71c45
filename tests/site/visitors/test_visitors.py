"""The runner's side of visitors' games, on an executor whose jobs end when the test says so."""

from concurrent.futures import Future

import pytest

from diam_arena.engine.executor import WorkerStatus
from diam_arena.errors import MachineError
from diam_arena.game.records import Diagnosis
from diam_arena.site.access import Visit
from diam_arena.site.visitors import rules as visitor_games
from diam_arena.site.visitors.answers import MoveFailure, answers
from diam_arena.site.visitors.jobs import VisitorDuty
from diam_arena.site.visitors.models import OpenToVisitors, VisitorGame


@pytest.fixture
def jobs(club, monkeypatch):
    """The futures of the moves that were asked for, each with its questions and its source."""
    asked, run = [], club.executor.run

    def held_back(source, job, limit, on_note):
        if job.func is not answers:
            return run(source, job, limit, on_note)
        asked.append(future := Future())
        future.questions, future.source = job.args[0], source
        future.set_running_or_notify_cancel()
        on_note("begun")
        return future

    monkeypatch.setattr(club.executor, "run", held_back)
    club.rest()
    return asked


def start(club, name="greedy", team=1):
    visitor = visitor_games.Visitor(None, f"browser {VisitorGame.objects.count()}", "address")
    entrant = club.main.entrants.get(name=name)
    return visitor_games.start(Visit(None, club.main), visitor, entrant.id, 2, team, has_bot_partner=False)


def becomes(club, game, **fields):
    club.until(VisitorGame.objects.filter(id=game.id, **fields).exists)
    game.refresh_from_db()
    return game


@pytest.mark.parametrize(("cores", "most"), [(2, 1), (6, 3)])
def test_visitors_take_turns_on_half_the_cores_while_checks_and_games_go_on(club, jobs, cores, most):
    club.executor.workers = lambda: [WorkerStatus("here", cores, 0)]
    OpenToVisitors.objects.create(entrant=club.decided(club.upload("bob")).entrant)
    games = [start(club, "bob") for _ in range(5)]
    version = club.decided(club.upload("ann"))
    club.until(lambda: (rating := club.rating(version)) and rating.games)
    assert len(jobs) == most
    # Jobs that begin together have a thread each, and so reach the executor in any order.
    jobs.sort(key=lambda job: job.questions[0].game_id)
    jobs[0].set_result([("O@a", "private", 0.25)])
    first = becomes(club, games[0], state="visitor")
    assert (first.moves, first.times_ms, first.infos) == (["O@a"], [250.0], [None])
    visitor_games.move(first, first.revision, "M@b")
    club.until(lambda: len(jobs) > most)
    assert [job.questions[0].game_id for job in jobs] == [f"visitor-{game.id}" for game in games[: most + 1]]


def test_a_long_wait_is_told_and_a_core_is_kept_only_while_games_are_lively(club, jobs):
    thinking = start(club)
    club.until(lambda: jobs)
    waiting = start(club)
    earlier = waiting.changed_at - waiting.idle_limit / 2
    VisitorGame.objects.update(changed_at=earlier)
    assert becomes(club, waiting, delay="queue") and becomes(club, thinking, delay="")
    jobs[0].set_result([("O@a", None, 0)])
    becomes(club, waiting, delay="")
    jobs[1].set_result([(None, None, 0)])
    assert becomes(club, waiting, reason="resign").winner == 1
    club.until(lambda: club.loop.queue.kept[VisitorDuty] == 1)
    VisitorGame.objects.update(changed_at=earlier)
    club.until(lambda: club.loop.queue.kept[VisitorDuty] == 0)


def test_a_house_bot_answers_many_in_one_job_and_the_rest_wait_for_the_next(club, jobs):
    games = [start(club) for _ in range(3)]
    club.until(lambda: jobs)
    jobs[0].set_result([("O@a", None, 0), ("O@b", None, 0)])
    club.until(lambda: len(jobs) == 2)
    names = [f"visitor-{game.id}" for game in games]
    assert [[each.game_id for each in job.questions] for job in jobs] == [names, names[2:]]
    assert [game.moves for game in VisitorGame.objects.order_by("id")] == [["O@a"], ["O@b"], []]


def test_an_answer_to_a_move_that_was_taken_back_is_dropped(club, jobs):
    game = start(club, team=0)
    game.play("O@a")
    club.until(lambda: jobs)
    visitor_games.take_back(None, game, 0)
    game.play("R@c")
    jobs[0].set_result([("M@a", None, 0)])
    club.until(lambda: len(jobs) == 2)
    assert jobs[1].questions[0].moves == ("R@c",)
    jobs[1].set_result([MoveFailure("crash", Diagnosis("KeyError"))])
    over = becomes(club, game, state="over")
    assert (over.moves, over.winner, over.reason, over.fault["cause"]) == (["R@c"], 0, "crash", "KeyError")


def test_the_machine_s_trouble_and_a_restart_cost_nobody_the_game(club, jobs):
    game = start(club)
    club.until(lambda: jobs)
    jobs[0].set_exception(MachineError("No more processes."))
    becomes(club, game, state="bot", delay="trouble")
    assert "No more processes." in club.loop.troubles.text()
    club.until(lambda: len(jobs) == 2)
    club.restart()
    club.until(lambda: len(jobs) == 3)
    jobs[2].set_result([("O@a", None, 0)])
    assert becomes(club, game, state="visitor").delay == ""


def test_the_version_that_plays_now_answers_for_as_long_as_its_owner_allows(club, jobs):
    entrant = club.decided(club.upload("ann")).entrant
    OpenToVisitors.objects.create(entrant=entrant)
    game = start(club, "ann")
    club.until(lambda: jobs)
    jobs[0].set_result([("O@a", None, 0)])
    newer = club.decided(club.upload("ann", "better"))
    becomes(club, game, state="visitor").play("M@b")
    club.until(lambda: len(jobs) == 2)
    assert jobs[1].source.version == newer.digest != jobs[0].source.version
    jobs[1].set_result([("O@c", None, 0)])
    becomes(club, game, state="visitor")
    OpenToVisitors.objects.all().delete()
    game.play("M@d")
    assert becomes(club, game, state="over").reason == "stopped" and len(jobs) == 2
