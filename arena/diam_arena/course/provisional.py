"""Grades one bot as its student would at home, but on an executor that has other work too."""

import zipfile
from dataclasses import replace
from pathlib import Path

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.course.feedback.student import feedback_files, write_feedback
from diam_arena.course.grading.grader import grading
from diam_arena.course.grading.losses import analyse_losses
from diam_arena.course.grading.plan import Plan, make_plan
from diam_arena.course.grading.scoring import Grade
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.engine.executor import Executor
from diam_arena.errors import MachineError
from diam_arena.files import replacing
from diam_arena.submissions import Download, Submission
from diam_arena.system.file_trees import remove


def plan_alone(rubric: Assignment, submission: Submission, out: Path, executor: Executor) -> Plan:
    """Plan the grading of one submission, on the public seed. Raises ArenaError."""
    download = Download("single", "", (submission,))
    plan = make_plan(rubric, download, {"out": str(out)}, _ignore, self_grading=True)
    return replace(plan, executor=executor)


def grade_alone(plan: Plan, feedback: Path) -> Grade:
    """Grade the one bot, and write `feedback`, a zip of its page and lost games.

    In place of a pending grade it raises ArenaError, or MissingToolchainError if that is all.
    """
    with grading(plan, _ignore) as graded:
        (grade,) = graded.grades
        if grade.status != "pending":
            analyse_losses(graded, plan)
            folder = write_feedback(grade, plan, graded.store).parent
            with (
                replacing(feedback) as file,
                zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED) as archive,
            ):
                for path in feedback_files(folder):
                    archive.write(path, path.name)
            for spare in (folder.parent, plan.settings.out / "logs"):
                remove(spare)
            return grade
    if grade.staff_faults:
        # Or the game that the opponent spoilt would stand for ever.
        remove(plan.settings.out)
    kind = MachineError if graded.troubles or grade.staff_faults else MissingToolchainError
    raise kind(" ".join([grade.problem, *graded.troubles, *grade.staff_faults]))


def _ignore(_: str) -> None:
    pass
