"""All of `grade`, from what was asked for to the text that answers it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from diam_arena.bots.builtin import BUILTIN, BUILTIN_FOLDER
from diam_arena.course.exports import Exports
from diam_arena.course.feedback.student import AtHome
from diam_arena.course.grading.checks import check_rungs
from diam_arena.course.grading.dry_run import describe_plan
from diam_arena.course.grading.grader import grading
from diam_arena.course.grading.losses import analyse_losses
from diam_arena.course.grading.tries import Progress
from diam_arena.course.inputs import Inputs, Notify, Request
from diam_arena.course.outputs import write_class_results, write_own_results
from diam_arena.engine.opening import open_executor
from diam_arena.leagues.contest import require_sandbox
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.settings import Settings


def carry_out(request: Request, notify: Notify, progress: Progress) -> tuple[str, Sequence[str]]:
    """Grade, and return the text to print and the machine's troubles.

    Raises ArenaError. A request that is refused writes nothing.
    """
    inputs = Inputs(request)
    with ExitStack() as stack, ExitStack() as undo:
        paths = [stack.enter_context(_located(each)) for each in request.submissions]
        with inputs.staged(paths) as stage:
            inputs.admit(stage.download, paths[0], notify)
            plan = inputs.plan(stage.download, paths, notify)
            if not plan.self_grading:
                inputs.require_no_step_back(stage.download, plan)
            if request.dry_run:
                return describe_plan(plan, notify), ()
            _require_machine(plan.settings, notify)
            rung_checks = check_rungs(plan, notify)
            # The store is refused if it is damaged, or if another grading is using the folder.
            with Store.open_to_write(inputs.out) if (inputs.out / STORE_NAME).exists() else nullcontext():
                download = stage.commit() if plan.self_grading else inputs.remember(stage, undo)
        plan = inputs.plan(download, paths, lambda _: None)
        try:
            graded = stack.enter_context(grading(plan, notify, progress, rung_checks))
            analyse_losses(graded, plan, progress)
        except KeyboardInterrupt:
            notify("Interrupted, so no grades were written. Run the same command again to go on.")
            raise
        undo.close()
        if plan.self_grading:
            home = AtHome(request.submissions[0], str(request.assignment) if request.assignment else None)
            text = write_own_results(graded, plan, home)
        else:
            if any(grade.losses for grade in graded.grades):
                inputs.remember_disclosure(plan)
            exports = Exports(
                inputs.book, download.kind == "moodle", request.overwrite_edits, inputs.has_old_gradebook
            )
            text = write_class_results(graded, plan, exports, inputs.earlier, inputs.kit)
        return f"\n{text}", graded.troubles


def _require_machine(settings: Settings, notify: Notify) -> None:
    """Raise ArenaError if the cluster is out of reach, or the sandbox is needed and cannot run."""
    if settings.cluster:
        with open_executor(settings, notify):
            return
    require_sandbox(settings)


@contextmanager
def _located(submissions: str) -> Iterator[Path]:
    """Yield the path of a download or a bot.

    A built-in bot's name stands for its files, so that a teacher can see what it would earn.
    """
    path = Path(submissions).expanduser()
    if path.exists() or submissions not in BUILTIN:
        yield path.parent if path.name == "bot.toml" and path.is_file() else path
        return
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, submissions)
        folder.mkdir()
        for at, name in enumerate(BUILTIN[submissions][1]):
            shutil.copyfile(BUILTIN_FOLDER / name, folder / (name if at else "bot.py"))
        yield folder
