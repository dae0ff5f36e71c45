"""The Grade button, the list, and what the teacher takes away."""

import csv
import io
import zipfile
from datetime import timedelta
from operator import itemgetter

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.errors import MachineError
from diam_arena.site.courses import extensions
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades import jobs
from diam_arena.site.grades.models import Grading, Snapshot
from diam_arena.site.runner import loop
from diam_arena.system.file_trees import remove
from tests.course.fake_grading import LOSES, WINS, Course
from tests.site.grades.klass import REPORT, Klass
from tests.site.world import file, notes

HOUR = timedelta(hours=1)


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_the_export_gives_the_same_grades_with_grade(klass, tmp_path, monkeypatch):
    klass.rubric(more=f"{REPORT}[league]\nbonus = 4\n")
    klass.upload("bob", f"{WINS}# late", late=HOUR)
    klass.student("dee", f"{WINS}# extended", late=2 * HOUR)
    first = klass.student("eve", f"{WINS}# first")
    klass.upload("eve", f"{LOSES}# second")
    klass.student("fay")
    klass.team("fay", "ann")
    klass.student("gus", f"{WINS}# dropped")
    klass.grade()
    klass.competition.community.members.filter(roster_id="gus").update(is_dropped=True)
    assert klass.override("dee", extension="3h").status_code == 201
    klass.grade()
    sheet = b'id,points,comment\nann,9,"=Good, clear"\nbob,"2,5"\ndee,0\neve,1\nfay,3\n'
    klass.press("asa", "marks", sheet="", **file("marks.csv", sheet))
    klass.override("eve", version=first.id)
    klass.override("bob", extra=-1, reason='He said "sorry" \\ twice.')
    klass.override("dee", partner="cy")
    klass.work()
    klass.upload("ann", f"{LOSES}# after the grading")

    tina, teacher = klass.browser("tina"), Course(tmp_path, monkeypatch)
    zipfile.ZipFile(io.BytesIO(tina.get(f"{klass.page}/export.zip").getvalue())).extractall(tmp_path)
    teacher.out, teacher.assignment = tmp_path / "hw/grades", tmp_path / "hw/assignment.toml"
    teacher.grade("hw/submissions.zip")
    ours = rows_in(tina.get(f"{klass.page}/grades.csv").text)
    theirs = rows_in((teacher.out / "grades.csv").read_text("utf-8"))
    # With no gradebook, `grade` knows a partner by the id alone.
    assert sorted([row | {"student": row["id"].title()} for row in theirs], key=itemgetter("id")) == ours
    assert {row["id"]: (row["mark_Report"], row["vs_random"], row["late"]) for row in ours} == {
        "ann": ("9", "70", ""),
        "bob": ("2.5", "70", "late"),
        "cy": ("0", "70", ""),
        "dee": ("0", "70", ""),
        "eve": ("1", "70", ""),
        "fay": ("3", "70", ""),
    }
    assert [*klass.listed()["items"][0]] == [*ours[0]]
    assert klass.grade_of("eve").draft.version == first


def test_the_list_says_what_has_changed_since_and_only_a_new_grading_takes_it_in(klass):
    assert klass.listed()["status"] == "none"
    klass.grade()
    assert "Grade again to take" not in klass.browser("asa").get(klass.page).text
    klass.upload("bob", f"{WINS}# better")
    klass.student("dee", f"{WINS}# joined")
    extensions.give(None, klass.coursework, [klass.members["ann"]], klass.deadline + HOUR, "")
    klass.rubric(rung=60)
    klass.override("bob", extra=1)
    klass.work()
    assert (klass.column(), klass.machine.played) == ({"ann": 100, "bob": 31, "cy": None, "dee": None}, [])
    page = klass.browser("asa").get(f"{klass.page}?show=changed")
    assert [line.changes for line in page.context["page"]] == [
        ["The work that is handed in has changed since the grading."],
        ["Joined after the grading."],
    ]
    assert "The assignment has been edited" in page.text
    klass.grade()
    assert klass.column() == {"ann": 90, "bob": 91, "cy": None, "dee": 90}
    assert not any("ann" in spec.seats for spec in klass.machine.played)
    assert [path.name for path in settings.SITE_FOLDER.snapshots("hw").iterdir()] == [
        str(Snapshot.objects.get().id)
    ]


def test_nothing_is_graded_without_work_or_without_a_private_rung(quick_grader):
    klass = Klass()
    assert "No student has handed anything in" in klass.program("asa").post(f"{klass.api}/grades").text
    klass.student("ann", WINS)
    klass.rubric(more='[[rung]]\nname = "secret"\npoints = 1\ntarget = "50%"\n')
    assert "secret" in notes(klass.press("asa", "start"))
    assert not Snapshot.objects.exists()


def test_trouble_of_the_machine_is_never_a_0_and_takes_no_released_grade_away(released):
    released.upload("bob", f"{WINS}# unlucky")
    released.machine.errors["# unlucky"] = MachineError("The disk is full.")
    released.grade()
    assert (released.column("status")["bob"], released.column()["bob"]) == ("pending", None)
    assert "The disk is full." in released.browser("asa").get(released.page).text
    released.release()
    assert released.seen_by("bob") == [30]
    released.machine.errors.clear()
    released.grade()
    released.release()
    assert released.seen_by("bob") == [100]


def test_a_lost_snapshot_is_reported_and_a_new_grading_mends_it(released):
    remove(settings.SITE_FOLDER.snapshots("hw"))
    released.override("bob", extra=5)
    released.work()
    assert released.listed()["status"] == released.listed("bob")["status"] == "grading"
    assert "are gone from the server. Grade again." in released.listed()["trouble"]
    assert released.program("tina").post(f"{released.api}/grades/release").status_code == 409
    released.grade()
    assert (released.column()["bob"], released.listed()["trouble"]) == (35, "")


@pytest.fixture
def runner(klass, club, monkeypatch):
    monkeypatch.setattr(loop, "DUTIES", (jobs.GradingDuty,))
    monkeypatch.setattr(jobs, "_BETWEEN_REPORTS", 0)
    club.executor = klass.machine
    return club


def test_the_runner_shows_its_progress_can_be_stopped_and_goes_on_after_a_restart(klass, runner):
    machine = klass.machine
    machine._at_once = 0

    def play_one():
        runner.until(lambda: any(not future.done() for future, _ in machine.waiting))
        machine.finish_one()

    klass.press("asa", "start")
    assert klass.listed()["status"] == "grading"
    play_one()
    runner.until(lambda: "of 4 games" in klass.listed()["progress"] and Grading.objects.get().done)
    assert "of 4 games" in klass.browser("asa").get(klass.page).text
    assert "still being worked out" in klass.program("tina").post(f"{klass.api}/grades/release").text
    klass.press("asa", "stop")
    runner.rest()
    assert klass.listed()["status"] == "none"

    while machine.waiting:
        machine.finish_one()
    klass.press("asa", "start")
    runner.until(lambda: machine.waiting)
    klass.upload("bob", f"{WINS}# too late for this grading")
    runner.restart()
    machine._at_once = 1
    runner.until(lambda: klass.listed()["status"] == "draft")
    assert klass.column() == {"ann": 100, "bob": 30, "cy": None}
    assert len(machine.played) == len({spec.id for spec in machine.played}) == 4


def test_the_runner_waits_for_checks_and_tries_again_after_trouble(klass, runner, monkeypatch):
    newer = klass.upload("bob", f"{WINS}# unchecked", status="waiting")
    klass.press("asa", "start")
    duty = jobs.GradingDuty(None, klass.competition, print)
    assert duty._waits_for_checks(Grading.objects.get())
    assert klass.listed()["progress"] == "Waiting for 1 upload to be checked"

    def fail(*_):
        raise MachineError("There is no memory.")

    with monkeypatch.context() as broken:
        broken.setattr("diam_arena.site.grades.working.grade_export", fail)
        runner.until(lambda: klass.listed()["trouble"] == "There is no memory.")
        assert klass.listed()["status"] == "grading"
    runner.until(lambda: klass.listed()["status"] == "draft")
    assert (klass.grade_of("bob").draft.version, klass.column()["bob"]) == (newer, 100)
    runner.until(lambda: not klass.listed()["trouble"])


def test_similar_code_is_shown_side_by_side_with_an_earlier_year_s(quick_grader):
    code = f"{WINS}import heapq\n" + "\n".join(
        (BUILTIN_FOLDER.parents[2] / "arena/diam_arena/sheets.py").read_text().splitlines()[20:110]
    ).replace("sheet", "<i>x</i>")
    old, klass = Klass("old"), Klass()
    old.student("zed", code)
    Coursework.objects.filter(competition=klass.competition).update(copied_from=old.coursework)
    klass.student("ann", f"{code}\n# mine")
    klass.student("bob", LOSES)
    klass.student("cy", LOSES)
    klass.grade()
    asa = klass.browser("asa")
    pairs = {
        (each.member.name, each.other_name): each for each in asa.get(f"{klass.page}/similar").context["page"]
    }
    assert pairs.keys() == {("Ann", "Zed, of Course old (old)"), ("Bob", "Cy")}
    address = f"{klass.page}/similar/{pairs['Ann', 'Zed, of Course old (old)'].id}"
    shown = asa.get(address).text
    assert shown.count('<pre class="code"') == 2 and "<mark>" in shown and "<i>x</i>" not in shown
    klass.press("asa", address)
    klass.grade()
    similar = asa.get(f"{klass.page}?show=similar").context["page"]
    assert [line.student.id for line in similar] == ["bob", "cy"]


def test_a_gradebook_keeps_what_was_typed_there_until_staff_decide(klass):
    klass.grade()
    canvas = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework (77),Midterm (78)\n"
        "    Points Possible,,,,,50,10\nAnn,1,,ann@example.edu,A,,7\nBob,2,,bob@example.edu,A,12,8\n"
    )

    def fill(**form):
        return klass.press("tina", "gradebook", **file("canvas.csv", canvas.encode()), **form)

    def filled():
        text = klass.browser("tina").get(f"{klass.page}/gradebook/filled?download").text
        return {row["Student"]: row["Homework (77)"] for row in rows_in(text) if row["ID"]}

    refusal = notes(fill())
    assert refusal.startswith("canvas.csv has several assignments")
    asked = fill(column="77").text
    assert "Canvas has 12, which the arena did not write" in asked and "Replace this grade in the" in asked
    assert not any(word in refusal + asked for word in ("--overwrite", "--gradebook", "_grade ="))
    assert filled() == {"Ann": "50.00"}
    klass.override("bob", replace_grade=12)
    assert klass.browser("tina").get(f"{klass.page}/gradebook/filled?download").status_code == 404
    klass.work()
    fill(column="77")
    assert filled() == {"Ann": "50.00", "Bob": "15.00"}


def test_a_moodle_worksheet_gets_the_grades_and_reasons_by_address(klass):
    klass.grade()
    worksheet = (
        "Identifier,Full name,Email address,Status,Grade,Maximum grade,Feedback comments\n"
        "Participant 8,Bob,bob@example.edu,No submission,,100.00,\n"
        "Participant 9,Cy,cy@example.edu,No submission,,100.00,\n"
    )
    page = klass.press("tina", "gradebook", **file("moodle.csv", worksheet.encode()))
    assert [name for _, name, _ in page.context["filled"].questions] == ["Ann"]
    (row,) = rows_in(klass.browser("tina").get(f"{klass.page}/gradebook/filled?download").text)
    assert (row["Identifier"], row["Grade"]) == ("Participant 8", "30.00")
    assert row["Feedback comments"].startswith("Scored 0% against random")


def test_a_larger_class_costs_the_pages_no_more_queries(released):
    released.rubric(more=REPORT)

    def queries():
        tina = released.browser("tina")
        with CaptureQueriesContext(connection) as made:
            for address in ("", "/marks", "/release", "/similar", "/grades.csv"):
                assert tina.get(released.page + address).status_code == 200
        return len(made)

    released.student("gus", LOSES)
    released.override("ann", extra=1)
    released.grade()
    few = queries()
    for name in ("dee", "eve", "fay"):
        released.student(name, LOSES)
        released.override(name, points=5)
    released.grade()
    remove(settings.SITE_FOLDER.competitions)
    assert queries() == few
