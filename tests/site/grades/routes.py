"""The routes of grades, as in routes.py."""

import io
import zipfile

from django.utils import timezone

from diam_arena.course.feedback.student import PAGE, PAGE_WITHOUT_GAMES
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.models import Feedback, FilledGradebook, Grading
from diam_arena.site.grades.snapshots import folder_of
from diam_arena.submissions import write_download
from tests.site.routes import API, STAFF, STAFF_DO, TEACHERS, TEACHERS_DO, C, Route, answers, staff, teachers
from tests.site.world import MARKUP

G = f"{C}/manage/grades"
ANN = G + "/students/{ann_member}"
STUDENTS = answers(403, cy=200, bob=200, ann=200)
CANVAS = b"Student,ID,SIS Login ID,Section,Task (7)\nPoints Possible,,,,100\nRoster,17,r@example.edu,A,\n"


def _without_book(world):
    coursework = Coursework.objects.get(competition=world.main)
    coursework.text = coursework.text.replace("book = 'private'", "")
    coursework.save()


def _under_way(world):
    Grading.objects.update(wanted=Grading.objects.get().coursework.snapshots.create())


ROUTES = [
    Route("grade", f"{C}/grade", STUDENTS),
    Route("grade_feedback", f"{C}/grade/feedback", STUDENTS | {"cy": 404}),
    Route("grade_feedback_zip", f"{C}/grade/feedback.zip", STUDENTS | {"cy": 404}),
    Route(
        "appeal",
        f"{C}/grade/appeal",
        answers(403, cy=409, bob=302, ann=409),
        {"question": "Why?"},
        only_adds=True,
    ),
    Route("take_back_appeal", f"{C}/grade/appeal/take-back", answers(403, cy=409, bob=409, ann=302), {}),
    Route("grades", G, STAFF),
    # The assignment lacks its private book.
    Route("start_grades", f"{G}/start", staff(409), {}, only_adds=True, prepare=_without_book),
    Route("stop_grades", f"{G}/stop", staff(409), {}, prepare=_under_way),
    Route("release", f"{G}/release", TEACHERS),
    Route("release", f"{G}/release", TEACHERS_DO, {"seen": "1 3"}),
    Route("withdraw_release", f"{G}/withdraw", TEACHERS_DO, {}, asks=True),
    Route("release_replays", f"{G}/replays", TEACHERS_DO, {"show": ""}, asks=True),
    Route("marks", f"{G}/marks", STAFF),
    Route("marks", f"{G}/marks", STAFF_DO, {"sheet": "", "file": b"id,points\n17,3\n"}, only_adds=True),
    Route("similar", f"{G}/similar", STAFF),
    Route("similar_pair", G + "/similar/{likeness}", STAFF),
    Route("similar_pair", G + "/similar/{likeness}", STAFF_DO, {}),
    Route("grades_csv", f"{G}/grades.csv", TEACHERS),
    Route("grades_export", f"{G}/export.zip", TEACHERS),
    Route("gradebook", f"{G}/gradebook", TEACHERS_DO, {"file": CANVAS}, only_adds=True),
    Route("filled_gradebook", f"{G}/gradebook/filled", TEACHERS),
    Route("student_grade", f"{ANN}/", STAFF),
    Route("student_feedback", f"{ANN}/feedback", STAFF),
    Route("student_feedback_zip", f"{ANN}/feedback.zip", STAFF),
    Route("override", f"{ANN}/overrides", STAFF_DO, {"change": "extra", "value": "1", "reason": "Neat."}),
    Route("withdraw_override", ANN + "/overrides/{override}/withdraw", STAFF_DO, {}),
    Route("mark", f"{ANN}/mark", STAFF_DO, {"item": "Report", "points": "3"}, only_adds=True),
    Route("play_again", f"{ANN}/play-again", STAFF_DO, {}, asks=True),
    Route("look", f"{ANN}/look", STAFF_DO, {"reason": f"staff-only {MARKUP}"}, only_adds=True),
    Route("answer_appeal", ANN + "/appeals/{appeal}", STAFF_DO, {"answer": "No."}),
    Route("appeals", "/courses/main/appeals", STAFF),
    Route("api_grades", f"{API}/grades", STAFF | {"cy": 200, "bob": 200, "ann": 200}),
    Route("api_grades", f"{API}/grades", staff(409), {}, is_json=True, prepare=_without_book),
    Route("api_release", f"{API}/grades/release", teachers(200), {}, is_json=True),
    Route("api_release", f"{API}/grades/release", teachers(200), {}, method="DELETE"),
    Route("api_overrides", f"{API}/overrides", STAFF),
    Route(
        "api_overrides", f"{API}/overrides", staff(201), {"id": 17, "extra": 1, "reason": "A"}, is_json=True
    ),
    Route("delete_override", API + "/overrides/{override}", staff(204), {}, method="DELETE"),
]


def _grade(snapshot, account, version, *, is_released=True):
    member, words = account.memberships.get(), f"{account.username[:3]}-private-grade {MARKUP}"
    texts = {"reason": words, "items": [("Check", 15, 15, words)], "adjustments": [("Extra", -1, words)]}
    outcome = snapshot.outcomes.create(member=member, version=version, points=14, maximum=110, **texts)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in (PAGE, PAGE_WITHOUT_GAMES):
            archive.writestr(name, f"<main>{words.split()[0]}</main>")
    Feedback.objects.create(outcome=outcome, archive=data.getvalue())
    seen = outcome if is_released else None
    doubts = [f"staff-only {MARKUP}"]
    return snapshot.coursework.grades.create(member=member, draft=outcome, released=seen, attention=doubts)


def furnish(world):
    """ann and bob have their grades, and cy's is a draft. ann has an override, an appeal and similar code."""
    coursework = Coursework.objects.get(competition=world.main)
    coursework.text += '\n[[item]]\nname = "Report"\npoints = 10\n'
    coursework.save()
    snapshot = coursework.snapshots.create(fingerprint="old", most_points=110)
    folder_of(snapshot).mkdir(parents=True, exist_ok=True)
    (folder_of(snapshot) / "assignment.toml").write_text("")
    with (folder_of(snapshot) / "submissions.zip").open("wb") as file:
        write_download(file, [])
    now = timezone.now()
    Grading.objects.create(coursework=coursework, snapshot=snapshot, graded_at=now, released_at=now)
    ann, bob = _grade(snapshot, world.ann, world.new), _grade(snapshot, world.bob, world.rival)
    _grade(snapshot, world.cy, None, is_released=False)
    words = f"ann-private-words {MARKUP}"
    ann.events.create(text=words, is_for_student=True)
    sides = [[(MARKUP, [(1, f"{name}-private-code {MARKUP}", True, False)], 0)] for name in ("ann", "bob")]
    facts = {"rows": 1, "column": MARKUP, "questions": [(ann.member_id, MARKUP, words)]}
    FilledGradebook.objects.create(coursework=coursework, drafts=f"{snapshot.id} 0", **facts)
    return {
        "ann_member": ann.member_id,
        "override": ann.overrides.create(table={"entry": MARKUP}, reason=words, by=world.olga).id,
        "appeal": ann.appeals.create(question=words).id,
        "likeness": coursework.likenesses.create(
            member=ann.member, other=bob.member, share=0.9, sides=sides
        ).id,
    }
