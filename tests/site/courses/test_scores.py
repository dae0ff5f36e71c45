"""Provisional scores, by the real grader on made-up games."""

import threading
import zipfile
from concurrent.futures import Future

import pytest

from diam_arena.check import Report, Step, StepFailure
from diam_arena.engine.executor import WorkerStatus
from diam_arena.errors import MachineError
from diam_arena.game import solver
from diam_arena.game.records import Fault
from diam_arena.site.backup import back_up
from diam_arena.site.courses.jobs import ScoreDuty
from diam_arena.site.courses.models import Score
from diam_arena.site.runner import loop
from diam_arena.site.uploads.models import Version
from tests.engine.fakes import done
from tests.site.courses import helpers

RUBRIC = '[[rung]]\nbot = "random"\npoints = {}\ntarget = "1%"\nopenings = {}\n'


def assign(club, points=70, openings=4):
    helpers.assign(club.main, RUBRIC.format(points, openings))


@pytest.fixture
def course(club, monkeypatch):
    """`played` has the student's side of each game, and while `gate` is shut no game ends."""
    monkeypatch.setattr(solver, "available", lambda: False)
    monkeypatch.setattr(loop, "DUTIES", (ScoreDuty,))
    club.played, club.gate, submit = [], threading.Event(), club.executor.submit

    def gated(games):
        future, answer = Future(), submit(games)
        if answer.exception():
            return answer
        club.played += [name for spec in games for name in spec.seats if name != "random"]
        threading.Thread(target=lambda: club.gate.wait(60) and future.set_result(answer.result())).start()
        return future

    club.gate.set()
    club.executor.submit, club.strengths = gated, {"random": -3000}
    assign(club)
    yield club
    club.gate.set()


def scored(club, version):
    return club.until(lambda: Score.objects.filter(version=version).first())


def checked(club, name, words):
    version = club.upload(name, words)
    version.entrant.versions.filter(status="active").update(status="retired")
    Version.objects.filter(id=version.id).update(status="active", digest="passed")
    return version


def test_each_upload_is_scored_and_a_backup_has_its_games_and_feedback(course, tmp_path):
    good, broken = course.upload("ann"), course.upload("bob", "broken")
    empty = course.upload("cy", file_name="essay.pdf", data=b"%PDF")
    found = [scored(course, each) for each in (good, broken, empty)]
    assert [(each.status, each.points, each.passed_check) for each in found] == [
        ("graded", 100, True),
        ("no_start", 0, False),
        ("no_code", 0, False),
    ]
    assert list(found[1].causes.values()) == ["Stand it up."]
    course.until(lambda: f"v{good.id}" not in {name for name, _ in course.executor.entered})
    back_up(course.folder, tmp_path / "backup.zip")
    saved = {f"competitions/main/score-{good.id}/{name}" for name in ("league.sqlite", "feedback.zip")}
    assert saved <= set(zipfile.ZipFile(tmp_path / "backup.zip").namelist())


def test_entrants_take_turns_with_their_newest_first(course):
    course.executor.workers = lambda: [WorkerStatus("here", 1, 0)]
    ann = [checked(course, "ann", number) for number in range(3)]
    bob = [checked(course, "bob", number) for number in range(2)]
    course.until(lambda: Score.objects.count() == 5)
    order = list(Score.objects.order_by("id").values_list("version", flat=True))
    assert order[:2] == [ann[2].id, bob[1].id] and order.index(ann[1].id) < order.index(ann[0].id)


def test_a_restart_loses_nothing_and_new_points_cost_no_game(course):
    course.gate.clear()
    version = course.upload("ann")
    course.until(lambda: course.played)
    course.restart()
    course.gate.set()
    assert scored(course, version).points == 100
    course.played.clear()
    assign(course, points=20)
    assert (scored(course, version).points, course.played) == (50, [])
    assign(course, points=20, openings=5)
    scored(course, version)
    assert len(course.played) == 2


def test_a_rubric_that_changes_in_mid_scoring_is_the_one_that_counts(course):
    course.gate.clear()
    version = course.upload("ann")
    course.until(lambda: course.played)
    assign(course, points=20)
    course.gate.set()
    assert scored(course, version).points == 50


@pytest.mark.parametrize("trouble", ["build", "check", "games", "rung", "file"])
def test_the_machine_s_trouble_gives_no_score_and_holds_up_nobody_else(course, trouble):
    held, other = checked(course, "ann", "unlucky"), checked(course, "bob", "")
    file, play = course.folder.upload(held.sha256), course.executor.judge
    data, run = file.read_bytes(), course.executor.run

    def spoilt(spec):
        record = play(spec)
        if f"v{held.id}" in spec.seats:
            record.faults = [Fault(spec.seats.index("random"), "crash", "It fell over.")]
        return record

    if trouble == "rung":
        course.executor.judge = spoilt
    elif trouble == "build":
        failure = Report(
            (Step("build", "builds", "failed", failure=StepFailure("no_start", "cc is broken.")),)
        )
        course.executor.run = lambda bot, *more: (
            done(failure) if bot.name == f"v{held.id}" else run(bot, *more)
        )
    elif trouble == "file":
        file.unlink()
    else:
        course.executor.errors["unlucky" if trouble == "check" else f"v{held.id}"] = MachineError("No room.")
    assert scored(course, other).points == 100
    assert course.until(
        lambda: f"The score of ann's version {held.number} waits." in course.loop.troubles.text()
    )
    assert not Score.objects.filter(version=held)
    course.executor.judge, course.executor.run, course.executor.errors = play, run, {}
    file.with_name("mended").write_bytes(data)
    file.with_name("mended").replace(file)
    assert scored(course, held).points == 100
