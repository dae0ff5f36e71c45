"""What run_autograder runs, as root: grades the one submission, and writes results.json.

The container has no namespaces, so the student's code is built and run as `nobody`, and everything of the
arena's is readable by root alone. It may be stopped at any moment, so results.json is always up to date.

A bot there keeps the network, so it can send its author whatever it is shown. An upload's own run is
therefore practice, on the public seed and book. Only the teacher's regrade after the deadline is final.
"""

import json
import math
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from diam_arena.course.feedback.student import explanations
from diam_arena.course.grading.grader import grading
from diam_arena.course.grading.plan import Plan, make_plan
from diam_arena.course.grading.scoring import Grade
from diam_arena.course.rubric.assignment import PUBLIC_SEED, Assignment, Rung, read_assignment
from diam_arena.errors import ArenaError, InputError
from diam_arena.files import replacing
from diam_arena.submissions import Intake, take_in
from diam_arena.submissions.junk import is_litter
from diam_arena.text import printable

_NOBODY = 65534
_NOT_GRADED = "This submission has not been graded, through no fault of its own. Please tell your teacher."
_PRACTICE = (
    "This is a practice score, on the public openings. Your grade comes from others, after the deadline."
)
_FINAL = "This was graded on the private openings. You see the results when the grades are published."
_SHARES_OF_THE_OPENINGS = (0.1, 0.25, 0.5, 0.75, 0.9, 1)
_LONGEST_WAIT = timedelta(hours=1)
"""A run this long after its upload is taken for the teacher's regrade."""


class _Dates(BaseModel):
    due_date: AwareDatetime
    late_due_date: AwareDatetime | None = None


class _User(BaseModel):
    assignment: _Dates | None = None
    """The student's own dates, with any extension."""


class _Metadata(BaseModel):
    created_at: AwareDatetime
    assignment: _Dates
    users: list[_User] = []


def is_closed(metadata: Path, now: datetime) -> bool:
    """Return whether this is a regrade after all the submission's deadlines. Without proof, it is not."""
    try:
        known = _Metadata.model_validate_json(metadata.read_bytes())
    except (OSError, ValidationError) as error:
        print(f"This is a practice run, because {metadata.name} does not give the deadline: {error}")
        return False
    dates = [known.assignment, *(user.assignment for user in known.users if user.assignment)]
    closing = max(max(each.due_date, each.late_due_date or each.due_date) for each in dates)
    # An upload's own run can start after the deadline, while a classmate still has an extension.
    return now > max(closing, known.created_at + _LONGEST_WAIT)


def _results(grade: Grade, plan: Plan, is_final: bool) -> dict[str, Any]:
    if grade.status == "undecided":
        cure = "Please tell your teacher." if is_final else "Please hand it in again."
        return {"output": printable(f"This submission has no score yet. {cure}\n{grade.problem}")}
    if grade.points is None:
        return {"output": printable(f"{_NOT_GRADED}\n{grade.problem}")}
    source = grade.examinee.source
    texts = [*explanations(grade, plan), *grade.examinee.submission.notes]
    texts += [f"The submission's hash is {source.digest}."] if source else []
    details = printable("\n\n".join(texts))
    tests: list[dict[str, Any]] = [
        {
            "name": item.heading.title,
            "score": item.points,
            "max_score": item.heading.maximum,
            "status": "passed" if item.points == item.heading.maximum else "failed",
            "output": item.reason,
        }
        for item in grade.items
    ]
    results = {"score": grade.points, "leaderboard": [{"name": "Points", "value": grade.points}]}
    if not is_final:
        return results | {"output": f"{_PRACTICE}\n\n{details}", "tests": tests}
    # A classmate may have an extension, and Gradescope promises to hide only what is in a test.
    tests.append({"name": "Details", "output": details})
    return results | {"output": _FINAL, "tests": tests, "visibility": "after_published"}


def results_so_far(root: Path, scratch: Path, user: int | None) -> Iterator[dict[str, Any]]:
    """Yield what to show if time runs out now, and lastly the full result.

    Practice is played in stages that span all the rungs, so that a slow bot still gets an estimate. A final
    score rests on every game, or there is none.
    """
    yield {"output": f"{_NOT_GRADED}\nThe autograder's time ran out before it had played the games."}
    is_final = is_closed(root / "submission_metadata.json", datetime.now(UTC))
    assignment = read_assignment(root / "source" / "assignment.toml")
    if not is_final:
        assignment = _public(assignment)
    try:
        download = take_in(root / "submission", scratch / "submissions", Intake(single=True))
    except InputError:
        if any(path.is_file() and not is_litter(path.name) for path in (root / "submission").rglob("*")):
            raise
        yield {"score": 0, "output": "The submission holds no files."}
        return
    # Two games at once pass the default container's memory, and it reports all its host's cores.
    flags = {"out": str(scratch / "out"), "sandbox": "off", "jobs": 1}
    whole = make_plan(assignment, download, flags, print, self_grading=False, user=user)
    stages = (
        tuple(replace(rung, openings=math.ceil(share * rung.openings)) for rung in assignment.rungs)
        for share in ((1,) if is_final else _SHARES_OF_THE_OPENINGS)
    )
    for rungs in dict.fromkeys(stages):
        plan = replace(whole, assignment=replace(whole.assignment, rungs=rungs))
        with grading(plan, print) as graded:
            (grade,) = graded.grades
            for trouble in (*graded.troubles, *grade.staff_faults):
                print(trouble)
            results = _results(grade, plan, is_final)
        if grade.status != "graded" or rungs == assignment.rungs:
            yield results
            return
        early = (
            f"The autograder's time ran out, so this score rests on {_games(rungs)} of the "
            f"{_games(assignment.rungs)} games. Please tell your teacher, who can have them all played."
        )
        yield results | {"output": f"{early}\n\n{results['output']}"}


def _public(assignment: Assignment) -> Assignment:
    """Return the assignment with the openings and the seeds that the students' own rubric gives."""
    book = assignment.for_students().get("book", "standard")
    return replace(assignment, table={**assignment.table, "seed": PUBLIC_SEED, "book": book})


def _games(rungs: tuple[Rung, ...]) -> int:
    return sum(rung.games for rung in rungs)


def _write(root: Path, results: dict[str, Any]) -> None:
    with replacing(root / "results" / "results.json") as file:
        # Otherwise Gradescope would show a bot's words as HTML.
        json.dump(results | {"output_format": "text", "test_output_format": "text"}, file, indent=1)


def main(root: Path) -> None:
    os.umask(0o077)
    with TemporaryDirectory() as scratch, TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ["DIAM_ARENA_CACHE"] = cache
        try:
            for results in results_so_far(root, Path(scratch), _NOBODY):
                _write(root, results)
            if "score" not in results:
                # Gradescope may show such a result as its own error, with only what was printed.
                print(results["output"])
        except KeyboardInterrupt:
            print("Time ran out. Raise the timeout, and write the autograder again with --minutes.")
        except Exception as error:
            _write(root, {"output": _NOT_GRADED})
            if not isinstance(error, ArenaError):
                raise
            # Only the teacher sees what is printed, and this may quote a private bot.
            sys.exit(f"Error: {printable(str(error))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
