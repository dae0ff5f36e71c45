"""Any sequence of ordinary commands leaves the grades that one right command gives in a new folder."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from diam_arena.errors import InputError
from tests.course.fake_grading import CRASHES, FILE, LOSES, SENT, WINS, worksheet
from tests.course.helpers import RUNG, rows
from tests.course.made_up_class import write_tree, zip_of
from tests.support import write

NAMES = {1: "Ann", 2: "Bo", 3: "Cy", 4: "Di"}
DEADLINE = datetime.fromisoformat("2026-03-06T17:00:00-05:00")
POLICY = 'deadline = "2026-03-06 17:00"\ntime_zone = "America/New_York"\nlate_penalty = "{}%"'
DECISIONS = ("points = 55", "extra = -5", "settled = true", 'file = "../sent.py"', 'late_penalty = "50%"')


@dataclass(frozen=True)
class Work:
    step: int
    code: str

    @property
    def is_late(self):
        return self.step > 2


def moodle(work):
    return {f"{NAMES[key]}_{key}{FILE}": each.code for key, each in work.items()}


def canvas(work):
    return {
        f"{NAMES[key].lower()}{'_LATE' * each.is_late}_{key}_{9000 + 10 * each.step + key}_bot.py": each.code
        for key, each in work.items()
    }


def listed(work):
    times = {key: DEADLINE + timedelta(hours=each.step - 2) for key, each in work.items()}
    lines = [f"{key},{NAMES[key]},{times[key].isoformat()},{DEADLINE.isoformat()}" for key in work]
    table = {"submissions.csv": "\n".join(["id,student,handed_in,due", *lines])}
    return table | {f"{key}/bot.py": each.code for key, each in work.items()}


class Term:
    """Students hand in, and a teacher grades in whatever way comes to mind."""

    def __init__(self, course, layout, chance):
        self.course, self.layout, self.chance = course, layout, chance
        self.history, self.given, self.newest = [{}], [], {}
        """The platform's work after each step, the downloads that were given, and the newest work in them."""
        self.sheets, self.decisions, self.enrolled = [], {}, {1, 2, 3}
        write(course.folder / "sent.py", WINS + "# by mail")
        self.edit_the_rubric()

    def hand_in(self):
        step, work = len(self.history), dict(self.history[-1])
        for key in self.chance.sample(sorted(self.enrolled), self.chance.choice((1, 2))):
            work[key] = Work(step, f"{self.chance.choice((WINS, LOSES, CRASHES))}# {key} {step}")
        self.history.append(work)

    def edit_the_rubric(self):
        rung = RUNG.format("random", self.chance.choice((40, 70)), "50%", 1)
        self.course.rubric(POLICY.format(self.chance.choice((10, 20))), rung)

    def decide(self):
        key = self.chance.choice(sorted(self.enrolled))
        self.decisions[key] = self.chance.choice((None, *DECISIONS))
        self.write_decisions()

    def write_decisions(self):
        self.course.decide(*(f'id = "{key}", {what}' for key, what in self.decisions.items() if what))

    def sheet(self):
        def status(work):
            return f"{SENT}{' - 3 hours late' * work.is_late}" if work else "No submission"

        people = [(key, NAMES[key], status(self.history[-1].get(key)), "") for key in sorted(self.enrolled)]
        return worksheet(self.course, *people).read_text()

    def newer(self):
        self.enrolled |= {self.chance.choice((1, 4))}
        self.hand_in()
        self.give(self.some_of(self.history[-1]), is_fresh=True)

    def older(self):
        # Moodle's download has no times, so only one that was given before can be known for older.
        if self.layout is moodle or self.chance.random() < 0.5:
            self.give(self.chance.choice(self.given))
        else:
            self.give(self.some_of(self.chance.choice(self.history[1:])))

    def some_of(self, work):
        keys = self.chance.sample(sorted(work), self.chance.choice((1, len(work))))
        return {key: work[key] for key in keys}

    def another_assignment(self):
        course, before = self.course, self.course.snapshot()
        other = write(
            course.folder / "other.toml", course.assignment.read_text().replace("seed = 9", "seed = 1")
        )
        write_tree(course.folder, {"other.zip": zip_of(self.layout({1: Work(99, WINS)}))})
        with pytest.raises(InputError, match="another assignment"):
            course.grade("other.zip", assignment=other)
        assert course.snapshot() == before

    def give(self, work, is_fresh=False):
        """Every download has the same name, and so the newest time. A flag may be forgotten."""
        course, options = self.course, {}
        if self.given and self.chance.random() < 0.4:
            options["assignment"] = None
        if self.layout is not canvas and (not self.sheets or self.chance.random() < 0.6):
            sheet = self.sheet() if is_fresh else self.chance.choice(self.sheets)
            self.sheets += [sheet] * (sheet not in self.sheets)
            options["gradebook"] = write(course.folder / "given.csv", sheet)
        write_tree(course.folder, {"download.zip": zip_of(self.layout(work))})
        course.grade("download.zip", **options)
        self.given.append(work)
        for key, each in work.items():
            self.newest[key] = max(each, self.newest.get(key, each), key=lambda w: w.step)

    def grades(self):
        return {
            key: (row["status"], row["points"], row["late"]) for key, row in rows(self.course.out).items()
        }

    def right_grades(self):
        course = self.course
        course.out = course.folder / "right"
        self.write_decisions()
        write_tree(course.folder, {"right.zip": zip_of(self.layout(self.newest))})
        course.grade(
            "right.zip", gradebook=self.sheets and write(course.folder / "right.csv", self.sheets[-1])
        )
        return self.grades()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", [moodle, canvas, listed])
def test_the_grades_are_those_of_one_right_command(course, layout, seed):
    chance = random.Random(f"{layout.__name__} {seed}")
    term = Term(course, layout, chance)
    term.newer()
    steps = [term.newer] * 3 + [term.older, term.decide, term.decide, term.edit_the_rubric]
    for step in chance.sample([*steps, term.another_assignment], 8):
        step()
    term.older()
    assert term.grades() == term.right_grades()
