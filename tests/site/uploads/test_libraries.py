"""Which libraries and tools an upload may have. tests/site/uploads/test_checks.py has the default rule."""

import json
import pickle
import tomllib

import pytest

from diam_arena.bots.builds.library_rules import parse_rule
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.course.own_check import handed_in
from diam_arena.course.provisional import plan_alone
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.courses import export
from diam_arena.site.courses.assignment_form import AssignmentForm
from diam_arena.site.courses.models import Score
from diam_arena.site.runner.admission import admit, as_passed
from diam_arena.site.runner.status import status_of
from diam_arena.site.runner.worker import NoBotError
from diam_arena.submissions import take_upload
from tests.bots.builds.building import bot
from tests.site.courses.helpers import DUE, as_shown, assign, coursework, send, student
from tests.site.world import browser_of


def needing(folder, *names):
    manifest = json.dumps({"dependencies": dict.fromkeys(names, "1.0.0")})
    return bot(
        folder, {"package.json": manifest, "bot.js": "1"}, build=["npm", "install"], run=["node", "bot.js"]
    )


@pytest.mark.parametrize(
    ("rule", "refused"),
    [
        ({}, "left, right"),
        ({"rust": "any"}, "left, right"),
        ({"javascript": ["left"]}, "right"),
        ({"javascript": "any"}, None),
    ],
)
def test_a_rule_admits_the_starters_libraries_in_any_version_and_those_that_it_lists(tmp_path, rule, refused):
    source = find_source(needing(tmp_path, "zeromq", "left", "right"))
    if refused:
        with pytest.raises(NoBotError, match=f"asks for {refused}, which the rules do not allow"):
            admit(source, [], rule)
    else:
        assert admit(source, [], rule).libraries == {"rust": (), "go": (), "java": ()}
    assert "javascript" not in as_passed(source, rule).libraries


@pytest.mark.parametrize(
    "value",
    [
        ["rand"],
        {"python": "any"},
        {"rusty": []},
        {"rust": ["rand 0.8"]},
        {"rust": "any, rand"},
        {"go": 1},
        {"java": ["guava"]},
    ],
)
def test_a_rule_that_could_be_misread_is_refused(value):
    with pytest.raises(ValueError, match=r"\w"):
        parse_rule(value)


def test_an_organisers_rule_is_on_the_rules_page_and_in_the_api(main):
    def form(**changes):
        shown = {field.name: field.value() for field in CompetitionForm(main)}
        return CompetitionForm(
            main, {key: value for key, value in shown.items() if value is not None} | changes
        )

    assert "no library's name" in form(java_libraries="guava").errors["java_libraries"][0]
    sent = form(rust_libraries="rand,  itoa", go_libraries="Any")
    assert sent.is_valid(), sent.errors
    sent.save_as(Account.objects.create_user("olga"))
    visitor = browser_of(None)
    listed = visitor.get("/api/v1/competitions").json()["items"]
    assert listed[0]["libraries"] == {"rust": ["itoa", "rand"], "go": "any"}
    terms = dict(visitor.get("/c/main/rules").context["terms"])
    assert [terms[f"{each} libraries"] for each in ("Rust", "Go", "Java")] == [
        "the starter's, and itoa, rand",
        "any from the registry",
        "the starter's alone",
    ]


@pytest.mark.parametrize("table", ["", '[libraries]\njavascript = ["left"]\ngo = "any"\n'])
def test_a_courses_check_score_grading_and_kit_have_one_rule(main, tmp_path, table):
    assign(main, DUE + table)
    send(student("ann"), "pass")
    folder, work = needing(tmp_path / "bot", "zeromq"), coursework()
    checked = admit(find_source(folder), [], work.competition.libraries).libraries
    assert checked["javascript"] == (("left",) if table else ())
    export.write_export(work, tmp_path / "export")
    submission = take_upload(folder, tmp_path / "taken")
    for assignment in (work.rubric, read_assignment(tmp_path / "export")):
        (examinee,) = plan_alone(assignment, submission, tmp_path / "out", None).examinees
        assert [each.libraries for each in examinee.sources] == [checked]
    with handed_in(str(folder), None, str(tmp_path / "export")) as source:
        assert source.libraries == checked
    untouched = AssignmentForm(work.course, work, as_shown(AssignmentForm(work.course, work)))
    assert untouched.is_valid(), untouched.errors
    assert tomllib.loads(untouched.text).get("libraries") == tomllib.loads(table).get("libraries")
    assert any("no longer allowed" in each for each in assign(work.competition, DUE)) == bool(table)


@pytest.mark.parametrize(
    ("languages", "missing", "status"),
    [
        ([], "zig", "rejected"),
        ([], "g++-99", "rejected"),
        (["python"], "cargo", "rejected"),
        ([], "cargo", "waiting"),
        (["python", "c"], "zmq.h", "waiting"),
    ],
)
def test_a_missing_tool_is_the_sites_trouble_only_if_an_offered_starter_needs_it(
    club, languages, missing, status
):
    club.main.languages = languages
    club.main.save()
    error = MissingToolchainError(f"It needs {missing}.", "Install it.", [missing])
    club.executor.errors["exotic"] = pickle.loads(pickle.dumps(error))
    version = club.upload("ann", "exotic")
    club.until(lambda: version.refresh_from_db() or version.detail)
    assert version.status == status and missing in version.detail
    assert bool(status_of(club.loop)["trouble"]) == (status == "waiting")


def test_the_score_of_an_upload_that_was_rejected_for_its_tool_is_no_trouble_either(club):
    assign(club.main, DUE)
    club.executor.errors["exotic"] = MissingToolchainError("It needs zig.", "", ["zig"])
    score = club.until(Score.objects.filter(version=club.upload("ann", "exotic")).first)
    assert score.points is None and not status_of(club.loop)["trouble"]
