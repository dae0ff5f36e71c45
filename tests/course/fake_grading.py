"""All of `grade` in the test's own process, on made-up checks and games. No bot is run.

A made-up bot's files say how it does: `# wins`, `# crashes`, `# needs numpy`. Any other loses.
"""

import csv
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from diam_arena.check import Report, Step, StepFailure
from diam_arena.course.inputs import Request
from diam_arena.course.request import carry_out
from diam_arena.game import cures
from diam_arena.game.records import Diagnosis, Fault
from tests.course.helpers import ONE_RUNG, rows, rubric
from tests.engine.fakes import FakeExecutor, record_of

WINS, LOSES, CRASHES, NEEDS_NUMPY, HANGS = (
    f"# {what}\nfrom diam_protocol import run\nrun(None)\n"
    for what in ("wins", "loses", "crashes", "needs numpy", "hangs")
)


TAIL = ["Grade can be changed", "Last modified (submission)", "Last modified (grade)", "Feedback comments"]
FILE = "_assignsubmission_file/bot.py"
SENT = "Submitted for grading"


def worksheet(course, *people):
    """Each is a number, a name, a status and a group, and then any grade."""
    path = course.folder / "sheet.csv"
    with path.open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["Identifier", "Full name", "Status", "Group", "Grade", "Maximum grade", *TAIL])
        for number, name, status, group, *grade in people:
            line = [f"Participant {number}", name, status, group, *(grade or [""]), "100.00"]
            sheet.writerow([*line, "Yes", "-", "-", ""])
    return path


class Machine(FakeExecutor):
    """It judges by what a bot's files say, which `habits` replaces by name."""

    def __init__(self):
        super().__init__(self._record, check=self._report, at_once=1)
        self.habits = {}

    def _does(self, key, what):
        return f"# {what}" in self.habits.get(key[0], self.entered[key])

    def _report(self, source, _code):
        step = Step("hello", "says hello", "passed")
        if self._does(source.key, "needs numpy"):
            cause, cure = (
                "ModuleNotFoundError: No module named 'numpy'",
                cures.LISTED_PACKAGES.format("numpy"),
            )
            said = f"{source.name} said no valid hello"
            failure = StepFailure("no_start", said, cure, cause=cause, place="bot.py line 1")
            step = replace(step, status="failed", failure=failure)
        return Report((step,))

    def _record(self, spec):
        record = record_of(spec, winner=int(self._does(spec.bot(1), "wins")))
        for seat, name in enumerate(spec.seats):
            if self._does(spec.bot(seat), "hangs") or self._does(spec.bot(seat), "crashes"):
                reason = "timeout" if self._does(spec.bot(seat), "hangs") else "crash"
                found = Diagnosis(f"a {reason} of its own", "bot.py line 3", "Mend line 3.")
                record = record_of(spec, fault=(seat, reason))
                record.faults = [Fault(seat, reason, f"{name} (seat {seat}): {found.headline}", found)]
                break
        else:
            if not any(self._does(spec.bot(seat), "wins") for seat in (0, 1)):
                record = record_of(spec, winner=int(spec.limits[0].fresh_process))
        return replace(record, played_at="2026-03-01T00:00:00+00:00")


class Course:
    """A teacher's folder, with the download `class` and the results `out`. `is_real` runs the bots."""

    def __init__(self, folder, monkeypatch, is_real=False):
        self.folder, self.out, self.machine = folder, folder / "out", Machine()
        self.assignment = rubric(folder)
        opened = lambda *_: nullcontext(self.machine)  # noqa: E731
        for module in () if is_real else ("engine.session", "course.grading.checks"):
            monkeypatch.setattr(f"diam_arena.{module}.open_executor", opened)
        monkeypatch.setattr("diam_arena.course.request.analyse_losses", lambda *_: None)
        # Comparing the code has its own tests, and would take most of the time here.
        monkeypatch.setattr("diam_arena.course.outputs.Comparison", lambda *_: SimpleNamespace(pairs=[]))
        monkeypatch.setattr("diam_arena.course.outputs.write_similarity", lambda *_: None)

    def rubric(self, top="", rungs=ONE_RUNG):
        rubric(self.folder, top, rungs)

    def decide(self, *overrides):
        lines = (f'{{{each}, reason = "Reason {at}."}},\n' for at, each in enumerate(overrides, 1))
        self.out.mkdir(exist_ok=True)
        (self.out / "overrides.toml").write_text(f"override = [\n{''.join(lines)}]\n")

    def grade(self, *downloads, flags=None, **options):
        """Returns what it prints last."""
        for record in (self.machine.built, self.machine.checked, self.machine.played):
            record.clear()
        paths = [str(self.folder / each) for each in downloads or ["class"]]
        settings = {"out": str(self.out), "sandbox": "off"} | (flags or {})
        request = Request(paths, settings, **{"assignment": self.assignment} | options)
        self.told = []
        return carry_out(request, self.told.append, lambda items, *_: iter(items))[0]

    def column(self, name):
        return {key: row[name] for key, row in rows(self.out).items()}

    def snapshot(self):
        return {path: path.read_bytes() for path in Path(self.out).rglob("*") if path.is_file()}
