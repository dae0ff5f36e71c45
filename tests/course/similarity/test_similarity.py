"""Disguised copies are found, in every starter's language, and what everyone was given is not."""

import random
import re

import pytest

from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.bots.starters import STRATEGY_FILES
from diam_arena.course.similarity import authors, lexer, tokens
from diam_arena.course.similarity.authors import earlier_classes, student
from diam_arena.course.similarity.comparing import Comparison
from diam_arena.course.similarity.report import write_similarity
from diam_arena.course.similarity.tokens import Text
from diam_arena.submissions import take_in
from tests.course.helpers import grade, rubric, text_of
from tests.course.made_up_class import starter, write_tree
from tests.course.similarity.made_up_code import author, independent, made_up_class, renamed
from tests.support import table

GENERATOR = random.Random(2)
OWN, OLD, TEACHERS, SHARED = (independent(GENERATOR) for _ in range(4))
# How each language declares a variable, and starts and ends a function.
FORMS = {
    "c": ("int {} = {};", "int {}(int {}) {{", "}"),
    "cpp": ("auto {} = {};", "long {}(long {}) {{", "}"),
    "java": ("var {} = {};", "static int {}(int {}) {{", "}"),
    "javascript": ("let {} = {};", "function {}({}) {{", "}"),
    "go": ("{} := {}", "func {}({} int) {{", "}"),
    "rust": ("let {} = {};", "fn {}({}: i32) {{", "}"),
    "ruby": ("{} = {}", "def {}({})", "end"),
    "python": ("    {} = {}", "def {}({}):", ""),
}


def in_language(language, prefix, comment):
    """The starter with a function added, whose names all start with `prefix`."""
    generator, (let, start, end) = random.Random(language), FORMS[language]
    lines = [start.format("vf", "v0")]
    for n in range(1, 25):
        terms = [f"v{generator.randrange(n)} {generator.choice('+-*^&|')}" for _ in range(3)]
        lines.append(let.format(f"v{n}", f"{' '.join(terms)} {generator.randrange(9)}") + comment)
    own = re.sub(r"\bv(?=f\b|\d)", prefix, "\n".join([*lines, end]))
    files = starter(language)
    return files | {STRATEGY_FILES[language]: files[STRATEGY_FILES[language]] + own.encode()}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    expert = "".join((BUILTIN_FOLDER / name).read_text() for name in ("search.py", "expert.py"))
    docs = [each for each in authors.shipped() if each.id.startswith("docs:author.md")]
    example = max((text.text for each in docs for text in each.files.values()), key=len)
    work = {"expert": {"bot.py": renamed(expert, GENERATOR)}, "example": {"bot.py": example}}
    work |= {"example again": {"bot.py": example}, "heir": {"bot.py": renamed(OLD, GENERATOR)}}
    work |= {name: {"bot.py": TEACHERS} for name in ("kit 1", "kit 2")}
    work |= {"<b>": {"bot.py": OWN.replace("return score", "return score # <script>")}, "=1": {"a.py": OWN}}
    for language in FORMS:
        comment = " # mine" if language in ("ruby", "python") else " // mine"
        work[f"{language} starter"] = starter(language)
        work[f"{language} 1"] = in_language(language, "one", "")
        work[f"{language} 2"] = in_language(language, "two_", comment)
    write_tree(folder / "in", {f"{who}/{name}": data for who in work for name, data in work[who].items()})
    students = [student(each) for each in take_in(folder / "in", folder / "out").submissions]
    students += [author(f"member {n}", SHARED, group="Otters") for n in (1, 2)]
    earlier = list(earlier_classes([write_tree(folder / "2025", {"zed/bot.py": OLD, "yu/bot.py": OLD})]))
    comparison = Comparison(students, earlier, write_tree(folder / "kit", {"bot-python/bot.py": TEACHERS}))
    write_similarity(comparison, folder, "Made up")
    return folder, {(pair.student.id, pair.other.id): pair.share for pair in comparison.pairs}


def partners(compared, key):
    return {other for pair in compared[1] if key in pair for other in pair} - {key}


@pytest.mark.parametrize("language", FORMS)
def test_a_renamed_copy_is_found_and_the_starter_is_not(compared, language):
    assert compared[1][f"{language} 1", f"{language} 2"] > 0.95
    assert partners(compared, f"{language} 1") == {f"{language} 2"}
    assert not partners(compared, f"{language} starter")


def test_shipped_bots_examples_and_earlier_classes(compared):
    assert "shipped:expert" in partners(compared, "expert")
    assert {other.partition(":")[0] for other in partners(compared, "example")} == {"docs"}
    assert partners(compared, "heir") == {"earlier:2025/zed", "earlier:2025/yu"}
    assert partners(compared, "earlier:2025/zed") == {"heir"}


def test_the_teachers_own_starter_and_a_groups_members_are_no_copies(compared):
    assert not partners(compared, "kit 1") and not partners(compared, "member 1")


def test_the_table_is_ranked_and_the_page_shows_code_as_text(compared):
    rows = table(compared[0] / "similarity.csv")
    shares = [float(row["share"]) for row in rows]
    assert shares == sorted(shares, reverse=True) and {"id": "<b>", "other": "'=1", "share": "1.0"} in rows
    page = compared[0] / "similarity.html"
    assert "<b> and =1" in text_of(page)
    assert "<mark>    return score # &lt;script&gt;</mark>" in page.read_text("utf-8")


def test_a_made_up_class():
    students, copies = made_up_class(40, 2)
    found = {frozenset((pair.student.id, pair.other.id)) for pair in Comparison(students).pairs}
    true = {pair for pairs in copies.values() for pair in pairs}
    assert found == true


@pytest.mark.parametrize(
    ("language", "idle"),
    [
        ("python", "pass"),
        ("python", "t{} = 1"),
        ("python", "log()"),
        ("cpp", "int t{} = 1;"),
        ("go", "t{} := 1"),
    ],
)
def test_idle_lines_leave_no_tokens(language, idle):
    lines = [f"v{n + 1} = f(v{n}) == v{n}" for n in range(12)] + ["g(v12)"]
    words, _ = lexer.tokens(language, "\n".join(lines))
    padded, places = lexer.tokens(language, "".join(f"{x}\n{idle.format(n)}\n" for n, x in enumerate(lines)))
    assert padded == words and {*places} == {*range(0, 26, 2)}


def test_a_text_that_would_take_the_tokeniser_hours_is_passed_over(monkeypatch):
    monkeypatch.setattr(tokens, "SECONDS_A_FILE", 0.5)
    assert tokens.tokenise([Text("cpp", "a * " * 70_000)], lambda words, lines: words) == {}


@pytest.mark.slow
def test_grade_compares_with_an_earlier_class_and_changes_no_grade(tmp_path):
    code = "from diam_protocol import run\nrun(lambda turn: turn.legal_moves[0])\n"
    take_in(write_tree(tmp_path / "a", {"zed/bot.py": OLD}), tmp_path / "2025/submissions")
    write_tree(
        tmp_path / "b", {"ann/bot.py": code, "ann/search.py": OLD.replace("run(", "("), "bo/bot.py": code}
    )
    flags = ("--earlier", tmp_path / "2025", "--sandbox", "off")
    grade(tmp_path / "b", tmp_path / "out", rubric(tmp_path), *flags)
    assert [(row["id"], row["other"]) for row in table(tmp_path / "out/similarity.csv")] == [
        ("ann", "earlier:2025/zed")
    ]
    assert len({row["points"] for row in table(tmp_path / "out/grades.csv")}) == 1
