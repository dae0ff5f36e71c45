"""What run_autograder runs, as root: grades the one submission, and writes results.json.

The container has no namespaces, so the student's code is built and run as `nobody`, and everything of the
arena's is readable by root alone.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from diam_arena.bots.intake import take_in
from diam_arena.course.feedback.student import explanations
from diam_arena.course.grading.grader import grading
from diam_arena.course.grading.plan import Plan, make_plan
from diam_arena.course.grading.scoring import Grade
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.errors import ArenaError, InputError
from diam_arena.files import replacing
from diam_arena.text import printable

_NOBODY = 65534
_NOT_GRADED = "This submission has not been graded, through no fault of its own. Please tell your teacher."


def _results(grade: Grade, plan: Plan) -> dict[str, Any]:
    if grade.status == "pending":
        return {"output": f"{_NOT_GRADED}\n{grade.problem}"}
    source = grade.candidate.source
    texts = [*explanations(grade, plan), *grade.candidate.submission.notes]
    texts += [f"The submission's hash is {source.digest}."] if source else []
    tests = [
        {
            "name": item.heading.title,
            "score": item.points,
            "max_score": item.heading.maximum,
            "status": "passed" if item.points == item.heading.maximum else "failed",
            "output": item.reason,
        }
        for item in grade.items
    ]
    # Here the student can make an unclear submission clear, by handing in again.
    points = grade.points or 0
    return {
        "score": points,
        "output": printable("\n\n".join(texts)),
        "tests": tests,
        "leaderboard": [{"name": "Points", "value": points}],
    }


def _grade(root: Path, scratch: Path) -> dict[str, Any]:
    assignment = read_assignment(root / "source" / "assignment.toml")
    try:
        download = take_in(root / "submission", scratch / "submissions", single=True)
    except InputError:
        return {"score": 0, "output": "The submission holds no files."}
    flags = {"out": str(scratch / "out"), "sandbox": "off"}
    plan = make_plan(assignment, download, flags, print, self_grading=False, user=_NOBODY)
    with grading(plan, print, lambda items, done, total, noun="": iter(items)) as graded:
        print(*graded.troubles, sep="\n")
        return _results(graded.grades[0], plan)


def _write(root: Path, results: dict[str, Any]) -> None:
    with replacing(root / "results" / "results.json") as file:
        json.dump(results, file, indent=1)


def main(root: Path) -> None:
    os.umask(0o077)
    _write(root, {"output": _NOT_GRADED})
    with TemporaryDirectory() as scratch, TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ["DIAM_ARENA_CACHE"] = cache
        try:
            _write(root, _grade(root, Path(scratch)))
        except ArenaError as error:
            # Only the teacher sees what is printed, and this may quote a private bot.
            sys.exit(f"Error: {printable(str(error))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
