"""A made-up class, as each platform would hand it over. No name or work here is a real person's.

    made = MadeUpClass(size=30, seed=1)
    made.moodle_zip(folder), made.moodle_worksheet(folder)
    made.canvas_zip(folder), made.canvas_gradebook(folder)
    made.repositories(folder), made.files(folder)

Each method writes into `folder` and returns the path. `made.students` says what each student sent and what
should come of it; `made.absent` are enrolled but sent nothing. The first 30 hold every case once.
The same size and seed give the same bytes. `python -m tests.course.made_up_class DIR [SIZE]` writes it all.
"""

import csv
import gzip
import io
import random
import re
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from diam_arena.bots.starters import starter_files

CANVAS_COLUMN = "Diam bot (501)"
PDF = b"%PDF-1.4\n% A made-up report, with no pages.\n%%EOF\n"

_SEARCH = """
def value(position, depth, alpha, beta):
    if position.winner is not None:
        return 1 if position.winner == position.team else -1
    if depth == 0:
        return 0
    for move in position.legal_moves():
        alpha = max(alpha, -value(position.play(move), depth - 1, -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


def best(position, moves, depth):
    chosen, alpha = moves[0], -1
    for move in moves if depth else ():
        worth = -value(position.play(move), depth - 1, -1, -alpha)
        if worth > alpha:
            chosen, alpha = move, worth
        if alpha == 1:
            break
    return chosen
"""


def bot(depth=1, salt=0, search=_SEARCH, first=""):
    """A deterministic bot that sees `depth` plies. `first` is a statement to begin each turn with."""
    return f'''"""A made-up student's bot."""
import random
import time

from diam_protocol import run
{search}

def choose(turn):
    {first or "pass"}
    moves = list(turn.legal_moves)
    random.Random(turn.random.getrandbits(30) + {salt}).shuffle(moves)
    return best(turn.position, moves, {depth})


if __name__ == "__main__":
    run(choose)
'''.encode()


def _bytes(data):
    return data.encode() if isinstance(data, str) else data


def zip_of(files, encoding=None):
    """A zip. With `encoding`, the names are in that and not marked as UTF-8, as older tools write them."""
    buffer = io.BytesIO()
    old_names = {}
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            written = name
            if encoding:
                # zipfile writes only ASCII or UTF-8, so a stand-in of the same length is swapped afterwards.
                written = str(len(old_names)).center(len(name.encode(encoding)), "@")
                old_names[written.encode()] = name.encode(encoding)
            info = zipfile.ZipInfo(written)
            # Windows writes names in DOS's code pages, and calls itself system 0.
            # So do some tools that write UTF-8, for which the spelling "utf_8" stands.
            info.create_system = 0 if encoding in ("cp437", "cp850", "utf_8") else 3
            archive.writestr(info, _bytes(data), zipfile.ZIP_DEFLATED)
    packed = buffer.getvalue()
    for stand_in, name in old_names.items():
        assert packed.count(stand_in) == 2
        packed = packed.replace(stand_in, name)
    return packed


def tar_of(files):
    """A tar.gz. A value may be a TarInfo, for a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            if isinstance(data, tarfile.TarInfo):
                archive.addfile(data)
                continue
            info = tarfile.TarInfo(name)
            info.size = len(_bytes(data))
            archive.addfile(info, io.BytesIO(_bytes(data)))
    return gzip.compress(buffer.getvalue(), mtime=0)


def write_tree(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_bytes(data))
    return folder


def starter(language):
    """The files of a shipped starter."""
    return starter_files(language.removesuffix("_stdio"), stdio=language.endswith("_stdio"))


@dataclass(frozen=True)
class Student:
    number: int
    name: str
    case: str
    uploads: dict[str, bytes]
    outcome: str
    """`plays`; a forfeit's reason; `undecided`; `no_code`; or `toolchain` (C, or a compiler nobody has)."""
    depth: int
    """The plies that the bot sees, if it plays."""
    late: bool = False

    @property
    def moodle_id(self):
        return str(7000 + self.number)

    @property
    def canvas_id(self):
        return str(41000 + self.number)

    @property
    def login(self):
        return f"madeup{self.number:02}"

    @property
    def repository(self):
        return f"diam-{self.login}"


def _cases(depth, salt, seed):
    """Each case's uploads and outcome, in the order that the students get them."""
    own = bot(depth, salt)
    copied = bot(2, seed)
    modular = bot(depth, salt, search="from search import best\n")
    environment = {
        "hw3/venv/pyvenv.cfg": "home = /usr/bin\n",
        "hw3/venv/bin/activate_this.py": "",
        "hw3/venv/lib/python3.12/site-packages/made_up/bot.py": bot(0),
    }
    mac = {"hw3/bot.py": own, "__MACOSX/hw3/._bot.py": b"\0\5\26\7", "hw3/.DS_Store": b"\0\0\0\1Bud1"}
    c_starter = {name: data for name, data in starter("c").items() if name != "bot.toml"}
    manifest = 'needs = ["made-up-compiler"]\nbuild = ["made-up-compiler", "bot.mu"]\nrun = ["./bot"]\n'
    no_compiler = {"bot.toml": manifest, "bot.mu": "play"}
    return [
        ("plain", {"bot.py": own}, "plays"),
        ("own file name", {"my agent.py": own}, "plays"),
        ("zip", {"HW3 (1).ZIP": zip_of({"HW3/bot.py": own, "HW3/report.pdf": PDF})}, "plays"),
        ("zip in a zip", {"hw3.zip": zip_of({"final.zip": zip_of({"bot.py": own})})}, "plays"),
        ("tar.gz", {"hw3.tar.gz": tar_of({"./hw3/bot.py": own})}, "plays"),
        ("deep", {"hw3.zip": zip_of({"uni/ai/hw3/src/bot.py": own, "uni/notes.txt": "Made up."})}, "plays"),
        ("accents", {"hw3.zip": zip_of({"Übung/stratégie.py": own}, "cp850")}, "plays"),
        ("mac litter", {"Archive.zip": zip_of(mac)}, "plays"),
        ("virtual environment", {"hw3.zip": zip_of({"hw3/bot.py": own, **environment})}, "plays"),
        ("renamed by Canvas", {"bot.py": modular, "search.py": _SEARCH}, "plays"),
        ("several modules", {"main.py": modular, "search.py": _SEARCH, "report.pdf": PDF}, "plays"),
        ("late", {"bot.py": own}, "plays"),
        ("namesake", {"bot.py": own}, "plays"),
        ("other namesake", {"bot.py": own}, "plays"),
        ("identical", {"bot.py": copied}, "plays"),
        ("other identical", {"hw3.zip": zip_of({"mine/bot.py": copied})}, "plays"),
        ("unchanged starter", {"starter.zip": zip_of(starter("python"))}, "plays"),
        ("formula for a name", {"bot.py": own}, "plays"),
        ("path that escapes", {"hw3.zip": zip_of({"bot.py": own, "../../escaped.txt": "Made up."})}, "plays"),
        ("no code", {"report.pdf": PDF}, "no_code"),
        ("ambiguous", {"minimax.py": own, "alphabeta.py": bot(2, salt + 1)}, "undecided"),
        ("damaged zip", {"hw3.zip": zip_of({"bot.py": own})[:200]}, "undecided"),
        ("syntax error", {"bot.py": own.replace(b"def choose(turn):", b"def choose(turn)")}, "no_start"),
        (
            "imports the arena",
            {"bot.py": own.replace(b"import time", b"import diam_arena.errors")},
            "no_start",
        ),
        ("crashes", {"bot.py": bot(depth, salt, first="1 / 0")}, "crash"),
        ("illegal move", {"bot.py": bot(depth, salt, first='return "a1e"')}, "illegal_move"),
        (
            "too slow",
            {"bot.py": bot(depth, salt, first="time.sleep(min(turn.time_left() + 1, 30))")},
            "timeout",
        ),
        ("C without a manifest", {"hw3.zip": zip_of(c_starter)}, "toolchain"),
        ("missing toolchain", {"hw3.zip": zip_of(no_compiler)}, "toolchain"),
        ("strong", {"bot.py": bot(4, salt)}, "plays"),
    ]


_DEPTHS = {"identical": 2, "other identical": 2, "unchanged starter": 1, "strong": 4}
_NAMES = {
    "accents": "Made-up Étudiante Müller {:02}",
    "namesake": "Made-up Student Twin",
    "other namesake": "Made-up Student Twin",
    "formula for a name": "=Made-up Student {:02}",
}


class MadeUpClass:
    def __init__(self, size=30, seed=1):
        """Beyond 30 the cases come round again. "imports the arena" fails only where the arena is hidden."""
        generator = random.Random(seed)
        self.students = []
        for number in range(1, size + 1):
            depth = (number + seed) % 4
            cases = _cases(depth, generator.randrange(10**9), seed)
            case, uploads, outcome = cases[(number - 1) % len(cases)]
            name = _NAMES.get(case, "Made-up Student {:02}").format(number)
            uploads = {name: _bytes(data) for name, data in uploads.items()}
            depth = _DEPTHS.get(case, depth)
            self.students.append(Student(number, name, case, uploads, outcome, depth, case == "late"))
        self.absent = [Student(size + 1, f"Made-up Student {size + 1:02}", "absent", {}, "no_code", 0)]

    def student(self, case):
        return next(student for student in self.students if student.case == case)

    def group_of(self, student):
        """With `groups`, each student's work stands for a group of two. Returns its name and Moodle id.

        The id is a classmate's participant number, as can happen on a real site.
        """
        return f"Made-up Group {student.number:02}", str(7001 + student.number % len(self.students))

    def moodle_zip(self, folder, *, style="folders", blind=False, groups=False):
        """`style` is `folders`, `old` (a trailing underscore) or `flat`."""
        joint = {"folders": "/", "old": "_/", "flat": "_"}[style]
        members = {}
        for student in self.students:
            name, key = self.group_of(student) if groups else (student.name, student.moodle_id)
            prefix = f"{'Participant' if blind and not groups else name}_{key}_assignsubmission_file{joint}"
            members |= {prefix + file: data for file, data in student.uploads.items()}
        return _save(folder / "MADEUP101-Diam bot-501.zip", zip_of(members))

    def moodle_worksheet(self, folder, *, blind=False, groups=False, maximum=100):
        header = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade", "Maximum grade"]
        header += ["Grade can be changed", "Last modified (submission)", "Last modified (grade)"]
        rows = [[*header, "Feedback comments"]]
        for student in self.students + self.absent:
            status = "Submitted for grading" if student.uploads else "No submission"
            status += " - 2 hours 5 mins late" * student.late
            date = "Monday, 2 March 2026, 9:30 AM" if student.uploads else "-"
            rest = [status, self.group_of(student)[0], "", f"{maximum:.2f}", "Yes", date, "-", ""]
            rows.append(
                [f"Participant {student.moodle_id}", student.name, f"{student.login}@example.org", *rest]
            )
            if groups and student.uploads:
                partner = [f"Made-up Partner {student.number:02}", f"partner{student.number}@example.org"]
                rows.append([f"Participant {17000 + student.number}", *partner, *rest])
        hidden = ({1, 2} if blind else set()) | (set() if groups else {4})
        rows = [[cell for at, cell in enumerate(row) if at not in hidden] for row in rows]
        return _save(folder / "Grades-MADEUP101-Diam bot-501.csv", _csv(rows))

    def canvas_zip(self, folder, *, anonymous=False):
        members = {}
        for student in self.students:
            late = "LATE_" * student.late
            sortable = re.sub(r"\W", "", student.name).lower()
            prefix = (
                f"{late}anon_x{student.number:04}" if anonymous else f"{sortable}_{late}{student.canvas_id}"
            )
            for name, data in student.uploads.items():
                if student.case == "renamed by Canvas":
                    name = name.replace(".py", "-2.py")
                members[f"{prefix}_{900000 + len(members)}_{name}"] = data
        return _save(folder / "submissions.zip", zip_of(members))

    def canvas_gradebook(self, folder, *, other_assignments=False, maximum=100):
        """The column to fill is CANVAS_COLUMN. With `other_assignments` it has to be named."""
        rows = [
            [
                "Student",
                "ID",
                "SIS User ID",
                "SIS Login ID",
                "Section",
                "Essay (498)",
                CANVAS_COLUMN,
                "Current Score",
            ],
            ["", "", "", "", "", "", "Manual Posting", ""],
            ["    Points Possible", "", "", "", "", "10.00", f"{maximum:.2f}", "(read only)"],
        ]
        for student in self.students + self.absent:
            name = f'="{student.name}"' if student.name.startswith("=") else student.name
            essay = "EX" if student.number == 2 else "7.50"
            rows.append(
                [name, student.canvas_id, f"00{student.number}", student.login, "Made-up 1", essay, "", ""]
            )
        rows = [row if other_assignments else row[:5] + row[6:] for row in rows]
        return _save(folder / "Grades-MADEUP101.csv", _csv(rows))

    def repositories(self, folder):
        """One folder for each student, whose id is `student.repository`."""
        for student in self.students:
            git = {".git/HEAD": "ref: refs/heads/main\n", "README.md": "A made-up repository.\n"}
            write_tree(folder / "repositories" / student.repository, git | student.uploads)
        return folder / "repositories"

    def lone(self):
        """The students who sent one .py file and nothing else."""
        return [student for student in self.students if [name[-3:] for name in student.uploads] == [".py"]]

    def files(self, folder):
        """A .py file for each of `lone()`, whose id is `student.login`."""
        bots = {f"{student.login}.py": next(iter(student.uploads.values())) for student in self.lone()}
        return write_tree(folder / "files", bots)


def _csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _save(path, data):
    return write_tree(path.parent, {path.name: data}) / path.name


if __name__ == "__main__":
    made = MadeUpClass(*map(int, sys.argv[2:3]))
    for kind in ("moodle_zip", "moodle_worksheet", "canvas_zip", "canvas_gradebook", "repositories", "files"):
        print(getattr(made, kind)(Path(sys.argv[1])))
