"""One student's feedback: a page, and each lost game as a file. Nothing in it is another student's."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from diam_arena.course.feedback.pages import write_page
from diam_arena.course.grading.failures import distinct_causes, named, shown_name
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import Grade, Loss
from diam_arena.course.own_check import RUBRIC, own_command
from diam_arena.files import replacing
from diam_arena.game.records import GameRecord
from diam_arena.report.debug_command import debug_command
from diam_arena.report.outcome import Ending, losing_mark
from diam_arena.report.page.viewer import embed, replay_data
from diam_arena.results.analysis.wording import mark_text
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, analysis_of
from diam_arena.text import file_name
from diam_arena.version import __version__

FEEDBACK = "feedback"
PAGE = "feedback.html"
PAGE_WITHOUT_GAMES = "feedback-no-games.html"
_MOST_REPLAYS = 100


class LostGame(NamedTuple):
    file: str
    rung: str
    how: str
    viewer: Markup
    moves: str


class AtHome(NamedTuple):
    """What a student who grades their own bot has typed."""

    bot: str
    rubric: str | None


def feedback_files(folder: Path) -> list[Path]:
    """Return the files of feedback in `folder`, the page first."""
    return [*folder.glob(PAGE), *sorted(folder.glob("lost-*.json"))]


def remove_feedback(folder: Path) -> None:
    """Remove the feedback of a row that has gone, since its grade no longer holds. Other files stay."""
    for path in feedback_files(folder):
        path.unlink()
    with suppress(OSError):
        folder.rmdir()


def command_for(verb: str, grade: Grade, plan: Plan, home: AtHome | None) -> str:
    """Return the command `check` or `grade`, as the student can run it on the same files."""
    bot, rubric = home or ("BOT", RUBRIC if plan.has_rubric_file else None)
    return own_command(verb, bot, rubric, grade.examinee.entry)


def write_feedback(grade: Grade, plan: Plan, store: Store, home: AtHome | None = None) -> Path:
    """Write one student's page and lost games, and return the page."""
    folder = plan.settings.out / FEEDBACK / grade.examinee.feedback_name
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / PAGE]
    replays: list[LostGame] = []
    settings = plan.settings.written()
    for loss in () if plan.hides_games else grade.losses:
        files.append(folder / f"lost-{file_name(loss.rung.name)}-{loss.game[:8]}.json")
        record = _write_game(files[-1], grade, loss, store)
        if len(replays) < _MOST_REPLAYS:
            game = str(files[-1].absolute()) if home else files[-1].name
            debug = debug_command(home.bot if home else "BOT", settings, game=game)
            replays.append(_replay(grade, loss, record, store, files[-1].name, debug))
    for stale in {*folder.glob("lost-*.json")} - {*files}:
        stale.unlink()
    _write_page(files[0], grade, plan, replays, home)
    return files[0]


def write_page_without_games(grade: Grade, plan: Plan, folder: Path) -> None:
    """Write the page that a student may see while the openings must still be kept from the class."""
    _write_page(folder / PAGE_WITHOUT_GAMES, grade, replace(plan, hides_games=True), [], None)


def _write_page(path: Path, grade: Grade, plan: Plan, replays: list[LostGame], home: AtHome | None) -> None:
    submission = grade.examinee.submission
    write_page(
        path,
        f"{plan.assignment.title}: {submission.student}",
        "feedback.html",
        grade=grade,
        submission=submission,
        plan=plan,
        replays=replays,
        causes=distinct_causes(grade.failures),
        check_command=command_for("check", grade, plan, home),
        grade_command=command_for("grade", grade, plan, home),
        placeholder=not home,
    )


def _write_game(path: Path, grade: Grade, loss: Loss, store: Store) -> GameRecord:
    record, source = store.get(loss.game), grade.examinee.source
    assert record and source
    record.host = "local"
    if loss.rung.is_private:
        # What the teacher's bot says about its moves, or in a traceback, is private too.
        record = replace(record.seen_from(record.seats_of({source.name})), versions=record.versions)
    with replacing(path) as file:
        stamp = {"submission": source.digest, "version": __version__}
        file.write(json.dumps(json.loads(record.to_json()) | stamp, separators=(",", ":")) + "\n")
    return record


def _replay(grade: Grade, loss: Loss, record: GameRecord, store: Store, file: str, debug: str) -> LostGame:
    examinee = grade.examinee
    assert examinee.source
    name, shown = examinee.source.name, shown_name(examinee)
    if shown == loss.rung.name:
        shown += " (student)"
    if analysis := analysis_of(store, record.id):
        analysis = replace(
            analysis, marks=tuple(mark for mark in analysis.marks if record.bot_at(mark.ply) == name)
        )
    faults = [replace(fault, detail=named(fault.detail, examinee)) for fault in record.faults]
    record = replace(record, seats=[shown if each == name else each for each in record.seats], faults=faults)
    how, ply = how_it_was_lost(record, analysis, shown)
    viewer = embed(replay_data(record, analysis, debug={shown: debug}), ply=ply)
    return LostGame(file, loss.rung.name, how, viewer, " ".join(record.moves))


def how_it_was_lost(record: GameRecord, analysis: GameAnalysis | None, name: str) -> tuple[str, int]:
    """Return a heading for a lost game, and how many plies have been played with the move that it names."""
    plies = len(record.moves)
    how = f"{Ending.of(record).why(record.seats)} after {plies} plies"
    if name in record.faults_by_bot():
        return how, plies
    if mark := losing_mark(record, analysis):
        return f"{how}. Ply {mark.ply}: {mark_text(mark)}", mark.ply + 1
    return how, plies


def explanations(grade: Grade, plan: Plan) -> Iterator[str]:
    """Say what went wrong, as plain text: every cause and cure, and then the details."""
    if grade.problem and not grade.failures:
        yield grade.problem
    for failure in distinct_causes(grade.failures):
        yield f"{failure.where}: {failure.sentence}\n{failure.cure}".strip()
    if grade.failures and plan.assignment.packages:
        yield f"The packages that this assignment lists: {', '.join(plan.assignment.packages)}."
    yield from (f"{failure.where}, in full:\n{failure.detail}" for failure in grade.failures)
