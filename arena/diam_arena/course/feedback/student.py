"""One student's feedback: a page, and each lost game as a file. Nothing in it is another student's."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from diam_arena.analysis.wording import mark_text
from diam_arena.course.feedback.pages import write_page
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import Grade, Loss, own_fault
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.files import replacing
from diam_arena.referee.records import GameRecord
from diam_arena.report.debug_command import debug_command
from diam_arena.report.page.viewer import embed, replay_data
from diam_arena.settings import flag_of
from diam_arena.store import Store
from diam_arena.store.analyses import analysis_of
from diam_arena.system.processes import shell_command
from diam_arena.text import count, file_name
from diam_arena.version import __version__

FEEDBACK = "feedback"
PAGE = "feedback.html"
_MOST_REPLAYS = 100
_CHECKED_LIMITS = ("players", "move_time", "clock", "start_time", "memory")


class Replay(NamedTuple):
    file: str
    rung: str
    how: str
    viewer: Markup


def feedback_folder(grade: Grade) -> Path:
    """Within the results folder."""
    return Path(FEEDBACK, grade.candidate.submission.folder.name)


def write_feedback(grade: Grade, plan: Plan, store: Store, bot: str | None = None) -> list[Path]:
    """Returns the files, the page first. `bot` is its path on this machine, if the student is here."""
    folder = plan.settings.out / feedback_folder(grade)
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / PAGE]
    replays: list[Replay] = []
    for loss in grade.losses:
        files.append(folder / f"lost-{file_name(loss.rung.name)}-{loss.game[:8]}.json")
        record = _write_game(files[-1], grade, loss, store)
        if len(replays) < _MOST_REPLAYS:
            game = str(files[-1].absolute()) if bot else files[-1].name
            debug = debug_command(bot or "BOT", plan.settings.written(), game=game)
            replays.append(_replay(grade, loss, record, store, files[-1].name, debug))
    for stale in {*folder.glob("lost-*.json")} - {*files}:
        stale.unlink()
    submission = grade.candidate.submission
    write_page(
        files[0],
        f"{plan.assignment.title}: {submission.student}",
        "feedback.html",
        grade=grade,
        submission=submission,
        plan=plan,
        replays=replays,
        check_command=check_command(plan.assignment, bot or "BOT"),
        placeholder=not bot,
        import_hint=import_hint(grade, plan.assignment),
    )
    return files


def check_command(assignment: Assignment, bot: str) -> str:
    table = assignment.table
    limits = [word for name in _CHECKED_LIMITS if name in table for word in (flag_of(name), str(table[name]))]
    return shell_command(["diam-arena", "check", bot, *limits, "--fresh-process"])


def import_hint(grade: Grade, assignment: Assignment) -> str:
    """The likeliest cause of a bot that works at home and not here, if it applies."""
    failures = grade.checked.report.failures if grade.checked else []
    texts = [step.failure.log for step in failures if step.failure]
    texts += [each.detail for each in grade.forfeits.values()]
    found = re.search(r"No module named '(\w+)", "\n".join(texts))
    if not found or found[1] in sys.stdlib_module_names:
        return ""
    allowed = "".join(f", {package}" for package in assignment.packages)
    return (
        f"{found[1]} could not be imported. A graded bot may import only the files handed in, the standard "
        f"library{allowed} and diam_protocol."
    )


def _write_game(path: Path, grade: Grade, loss: Loss, store: Store) -> GameRecord:
    record, source = store.get(loss.game), grade.candidate.source
    assert record and source
    record.host = "local"
    if loss.rung.is_private:
        _keep_own_words(record, source.name)
    with replacing(path) as file:
        stamp = {"submission": source.digest, "version": __version__}
        file.write(json.dumps(json.loads(record.to_json()) | stamp, separators=(",", ":")) + "\n")
    return record


def _keep_own_words(record: GameRecord, name: str) -> None:
    """What the teacher's bot says about its moves, or in a traceback, is private too."""
    team = record.teams[record.seats.index(name)]
    record.infos = [info if ply % 2 == team else None for ply, info in enumerate(record.infos)]
    record.faults = [f if record.seats[f.seat] == name else replace(f, detail="") for f in record.faults]
    record.hello_names = []


def _replay(grade: Grade, loss: Loss, record: GameRecord, store: Store, file: str, debug: str) -> Replay:
    assert grade.candidate.source
    name = grade.candidate.source.name
    how = f"{'resigned' if record.reason == 'resign' else 'lost to a diam'} after {len(record.moves)} plies"
    if analysis := analysis_of(store, record.id):
        analysis = replace(analysis, marks=tuple(mark for mark in analysis.marks if mark.bot(record) == name))
        losing = [mark for mark in analysis.marks if mark.blunder or mark.lost_in]
        how += "".join(f". Ply {mark.ply}: {mark_text(mark)}" for mark in losing[-1:])
    if fault := own_fault(record, name):
        how = f"forfeited at ply {len(record.moves)} ({fault.reason})"
    return Replay(file, loss.rung.name, how, embed(replay_data(record, analysis, debug={name: debug})))


def explanations(grade: Grade, plan: Plan) -> Iterator[str]:
    """What went wrong, as plain text."""
    failures = grade.checked.report.failures if grade.checked else []
    if grade.problem and not failures:
        yield grade.problem
    for step in failures:
        if step.failure:
            yield f'Failed the check "{step.title}". {step.failure.explain()}'
    if grade.checked and grade.checked.build_log:
        yield f"The build's output:\n{grade.checked.build_log}"
    for reason, (games, detail) in grade.forfeits.items():
        yield f"Forfeited {count(games, 'game')} for {reason}. In the first, {detail}"
    if hint := import_hint(grade, plan.assignment):
        yield hint
