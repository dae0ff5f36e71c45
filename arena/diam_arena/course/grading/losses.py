"""Has the solver find the losing moves in the students' lost games."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial

from diam_arena.course.grading.grader import Graded
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.review_job import review
from diam_arena.course.grading.tries import Progress, unshown
from diam_arena.course.grading.waiting import as_done
from diam_arena.engine.executor import Executor
from diam_arena.errors import ArenaError
from diam_arena.game import solver
from diam_arena.results.analysis.review import LOSS_DEPTH
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import add_analyses, analysis_of
from diam_arena.system.machine import usable_cores

_GAMES_IN_A_JOB = 100
_LONGEST_JOB = 600


def analyse_losses(graded: Graded, plan: Plan, progress: Progress = unshown) -> None:
    """Analyse the lost games that have not been, if the solver is installed.

    With the plan's own executor, the search runs there and not in this process.
    """
    lost = dict.fromkeys(loss.game for grade in graded.grades for loss in grade.losses)
    ids = [game for game in lost if not analysis_of(graded.store, game)]
    if not (ids and solver.available()):
        return
    if plan.executor:
        for _ in progress(
            _on_executor(graded.store, ids, plan, plan.executor), 0, len(ids), "lost games analysed"
        ):
            pass
        return
    from diam_arena.results.analysis.league import analyse_games

    solvers = [solver.Solver(16 << 20) for _ in range(plan.settings.jobs or len(usable_cores()))]
    with closing(analyse_games(graded.store, ids, solvers, LOSS_DEPTH)) as analysed:
        for _ in progress(analysed, 0, len(ids), "lost games analysed"):
            pass


def _on_executor(store: Store, ids: Sequence[str], plan: Plan, executor: Executor) -> Iterator[str]:
    batches = (ids[at : at + _GAMES_IN_A_JOB] for at in range(0, len(ids), _GAMES_IN_A_JOB))
    jobs = (partial(review, [*filter(None, map(store.get, batch))]) for batch in batches)
    # A job is run on a bot, though this one makes no use of it.
    for future in as_done([executor.run(plan.staff[0], job, _LONGEST_JOB) for job in jobs], executor):
        # A page can do without, so a failure here holds no grade up.
        with suppress(ArenaError):
            add_analyses(store, future.result())
            yield from future.result()
