"""The samples: what GCC 12, Go, Rust, Maven, the JVM, Node 20, Ruby 3.1 and Perl printed in /bot."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diam_arena.bots.faults import Output, OwnFiles
from diam_arena.bots.starters import write_starter
from diam_arena.game import cures
from tests.support import ROOT, write

SAMPLES = Path(__file__).with_name("samples")
JAVA = "src/main/java/bot/Strategy.java"

# A sample: how its cause begins, its place and its cure.
BUILDS = {
    "c_semicolon": ("expected ';' before '}' token", "strategy.c:9", ""),
    "c_header_case": ("Turn.h: No such file", "strategy.c:3", cures.LETTER_CASE.format("turn.h")),
    "c_link": ("undefined reference to `best'", "strategy.c:3", ""),
    "make_tab": ("missing separator", "Makefile:2", ""),
    "cpp_template": ("no match for 'operator<'", "strategy.cpp:4", ""),
    "go_build": ("declared and not used: x", "strategy.go:4", ""),
    "rust_build": ("mismatched types", "src/strategy.rs:3", ""),
    "javac_two": ("';' expected", "Bot.java:2", ""),
    "javac_cp1252": ("unmappable character", "Bot.java:2", cures.SAVE_AS_UTF8.format("Bot.java")),
    "maven_symbol": ("cannot find symbol: variable best", f"{JAVA}:12", ""),
    "maven_cp1252": ("unmappable character", f"{JAVA}:12", cures.SAVE_AS_UTF8.format(JAVA)),
    "npm_json": ("JSON.parse Invalid package.json", "", ""),
    "pip_missing": ("No matching distribution found for numpy==0.0.0", "", cures.MEND_REQUIREMENT),
}
CRASHES = {
    "c_assert": ("Assertion `depth > 0' failed", "strategy.c line 4", ""),
    "cpp_throw": ("std::out_of_range: vector::_M_range_check", "", ""),
    "go_nil": ("panic: invalid memory address", "strategy.go line 6", ""),
    "go_panic": ("panic: strings: negative Repeat count", "strategy.go line 6", ""),
    "rust_panic": ("panic: index out of bounds: the len is 2", "src/strategy.rs line 2", ""),
    "rust_overflow": ("stack overflow", "", cures.END_RECURSION),
    "java_throw": ("IndexOutOfBoundsException: Index 25", f"{JAVA} line 5", ""),
    "java_caused": ('NumberFormatException: For input string: "x"', f"{JAVA} line 5", ""),
    "java_heap": ("OutOfMemoryError: Java heap space", f"{JAVA} line 5", cures.MEMORY),
    "java_overflow": ("StackOverflowError", f"{JAVA} line 4", cures.END_RECURSION),
    "node_throw": ("TypeError: Cannot read properties of undefined", "strategy.js line 2", ""),
    "node_syntax": ("SyntaxError: Unexpected token ';'", "strategy.js line 2", ""),
    "node_string": ("uncaught: no move", "", ""),
    "node_heap": ("JavaScript heap out of memory", "", cures.MEMORY),
    "node_file": ("Error: ENOENT", "strategy.js line 3", cures.RENAME_LEFT_OUT.format("weights.orig")),
    "node_module_case": ("Error [ERR_MODULE_NOT_FOUND]", "", cures.LETTER_CASE.format("helper.js")),
    "ruby_raise": ("KeyError: key not found: 25", "strategy.rb line 2", ""),
    "ruby_nil": ("NoMethodError: undefined method `move'", "strategy.rb line 2", ""),
    "ruby_library": ("JSON::ParserError", "strategy.rb line 3", ""),
    "ruby_syntax": ("syntax error, unexpected ')'", "strategy.rb line 2", ""),
    "ruby_require": ("LoadError", "strategy.rb line 1", cures.LETTER_CASE.format("helper.rb")),
    "perl_die": ("Illegal division by zero", "bot.pl line 2", ""),
}
FOREIGN = ("java.base/", "node:", "Node.js v", "/usr/local/go", "/rustc/", "from /usr/lib/ruby")


def sample(name):
    return (SAMPLES / f"{name}.txt").read_text("utf-8")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    strategies = [f"strategy.{suffix}" for suffix in ("c", "cpp", "go", "js", "rb")]
    others = "Makefile turn.h main.go bot.js helper.js bot.rb helper.rb bot.pl Bot.java src/strategy.rs"
    for name in (*strategies, *others.split(), JAVA):
        write(folder / name, "the author's")
    return OwnFiles(folder)


@pytest.mark.parametrize("name", BUILDS | CRASHES)
def test_the_cause_and_its_place_are_found_and_stay_in_the_excerpt(own, name):
    cause, place, cure = (BUILDS | CRASHES)[name]
    output = Output("thinking\n" * 50 + sample(name), own)
    found = output.build_error() if name in BUILDS else output.crash()
    assert (found.cause[: len(cause)], found.place, found.cure) == (cause, place, cure)
    assert [word for word in FOREIGN if word in output.excerpt(5000)] == []
    least = output.excerpt(0)
    assert "thinking" not in least
    assert Path(place.replace(":", " ").partition(" ")[0]).name in least


def test_a_builds_headline_reads_as_a_compilers(own):
    headline = Output(sample("c_semicolon"), own).build_error().headline
    assert headline == "strategy.c:9: expected ';' before '}' token"


def test_the_place_is_the_authors_line_and_not_the_starters(tmp_path):
    write_starter(tmp_path, "javascript")
    assert Output(sample("node_rules"), OwnFiles(tmp_path)).crash().place == "strategy.js line 9"
    write(tmp_path / "rules.js", "rewritten by the author")
    assert Output(sample("node_rules"), OwnFiles(tmp_path)).crash().place.startswith("rules.js line ")


def test_paths_are_found_without_the_sandbox_too(own):
    for name in ("go_nil", "node_throw", "ruby_raise"):
        log = sample(name).replace("/bot/", f"{own.folder}/")
        assert Output(log, own).crash() == Output(sample(name), own).crash()


def test_an_error_that_the_bot_survived_is_not_the_cause(own):
    assert Output(sample("java_throw") + "thinking\n" * 20, own).crash() is None


@settings(max_examples=60)
@given(st.data())
def test_any_jumble_of_outputs_gives_one_plain_line_and_a_bounded_excerpt(own, data):
    lines = sample(data.draw(st.sampled_from([*BUILDS, *CRASHES]))).split("\n")
    text = "\n".join(data.draw(st.lists(st.sampled_from(lines) | st.text(), max_size=12)))
    output = Output(text, own)
    found = output.build_error()
    assert not found or not {"\n", "\x1b"} & set(found.headline + found.cure)
    assert len(output.excerpt(0).encode()) <= 820


def test_the_page_of_errors_gives_every_cure():
    page = " ".join((ROOT / "docs/reference/errors.md").read_text("utf-8").replace("`", "").split())
    texts = [
        text.replace("`", "").replace("{}", "NAME") for name, text in vars(cures).items() if name.isupper()
    ]
    assert [text for text in texts if text not in page] == []
