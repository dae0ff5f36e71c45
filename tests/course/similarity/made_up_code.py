"""Made-up bots for measuring the comparison: independent ones, and disguised copies.

The independent ones all start from the starter, take their search from the same few forms, as from a lecture,
and differ in how they judge a position. They are only read, never run.
"""

import ast
import builtins
import random

from diam_arena.course.similarity.authors import Author
from diam_arena.course.similarity.tokens import Text

_SEARCHES = (
    """def search(position, depth, alpha, beta):
    if position.winner is not None or depth == 0:
        return judge(position)
    best = -1000
    for move in position.legal_moves():
        best = max(best, -search(position.play(move), depth - 1, -beta, -alpha))
        alpha = max(alpha, best)
        if alpha >= beta:
            break
    return best""",
    """def search(position, depth, mine, team):
    if position.winner == team:
        return 100 + depth
    if position.winner is not None:
        return -100 - depth
    if not depth:
        return judge(position)
    values = [search(position.play(move), depth - 1, not mine, team) for move in position.legal_moves()]
    return max(values) if mine else min(values)""",
    """def search(position, tries, generator, team):
    wins = 0
    for _ in range(tries):
        state, plies = position, 0
        while state.winner is None and plies < 40:
            state = state.play(generator.choice(state.legal_moves()))
            plies += 1
        wins += state.winner == team
    return wins / tries + judge(position)""",
)
_CHOOSE = """def choose(turn):
    for move in turn.legal_moves:
        if turn.position.play(move).winner == turn.team:
            return move
    return max(turn.legal_moves, key=lambda move: search(turn.position.play(move), 3, 0, 1))"""
_VALUES = (
    *(
        "len({s})",
        "{s}[{i}]",
        "{s}.count({v})",
        "position.team",
        "{v}",
        "{v}",
        "2",
        "len(position.legal_moves())",
    ),
    *("position.stacks[({i} + 4) % 8]", "abs({v} - {i})", "sum(1 for piece in {s} if piece == {v})"),
    *("min({v}, {i})", "{s}[-1]", "({v} == {i})", "weights[{i}]"),
)


def _value(generator):
    def term():
        names = {"s": generator.choice(["stack", "other"]), "i": generator.choice(["cell", "level", "0"])}
        return generator.choice(_VALUES).format(v=generator.choice(["score", "colour", "level"]), **names)

    return f" {generator.choice('+-*')} ".join(term() for _ in range(generator.randint(1, 2)))


def _statement(generator, depth=0):
    test = f"{_value(generator)} {generator.choice(['==', '>', '<=', '!=', 'in'])} {_value(generator)}"
    heads = ("for cell, stack in enumerate(position.stacks):", "for level in range(4):", f"if {test}:")
    if depth > 1 or generator.random() < 0.5:
        return [f"{generator.choice(['score +=', 'score -=', 'other =', 'colour ='])} {_value(generator)}"]
    body = [line for _ in range(generator.randint(1, 2)) for line in _statement(generator, depth + 1)]
    return [generator.choice(heads), *(f"    {line}" for line in body)]


def _function(generator, name):
    lines = [line for _ in range(generator.randint(3, 6)) for line in _statement(generator)]
    return "\n    ".join([f"def {name}(position):", "score = 0", *lines, "return score"])


def independent(generator):
    """From about 30 to 250 lines."""
    features = [_function(generator, f"feature{n}") for n in range(generator.randint(0, 14))]
    parts = [*features, _function(generator, "judge"), generator.choice(_SEARCHES), _CHOOSE]
    return "\n\n".join(["from diam_protocol import run", *parts, "run(choose)\n"])


def renamed(code, generator):
    """Other names and numbers, no comments, and another layout."""
    tree, names = ast.parse(code), {}
    for node in ast.walk(tree):
        field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node))
        if field and not hasattr(builtins, old := getattr(node, field)):
            setattr(node, field, names.setdefault(old, f"x{generator.getrandbits(30)}"))
        elif isinstance(node, ast.Constant) and type(node.value) is int:
            node.value += 1
    return ast.unparse(tree)


def reordered(code, generator):
    tree = ast.parse(renamed(code, generator))
    generator.shuffle(tree.body)
    return ast.unparse(tree)


def padded(code, generator):
    return reordered(f"{code}\n{independent(generator)}", generator)


def interleaved(code, generator, share=0.2):
    """With a statement that does nothing after this share of the statements."""
    tree = ast.parse(reordered(code, generator))
    for node in list(ast.walk(tree)):
        if isinstance(getattr(node, "body", None), list):
            idle = ast.parse("unused = 0").body
            node.body = [new for old in node.body for new in (old, *idle * (generator.random() < share))]
    return ast.unparse(tree)


def riddled(code, generator):
    return interleaved(code, generator, 1)


DISGUISES = (renamed, reordered, padded, interleaved, riddled)


def author(key, code, kind="student", language="python", group=None):
    return Author(key, key, kind, {"bot": Text(language, code)}, group)


def made_up_class(size, copies, seed=1):
    """The authors, and for each disguise the pairs of ids that are a copy and its original."""
    generator = random.Random(seed)
    codes = {f"s{n}": independent(generator) for n in range(size - copies * len(DISGUISES))}
    originals = iter(list(codes))
    pairs = {disguise.__name__: [] for disguise in DISGUISES}
    for disguise in DISGUISES:
        for _, key in zip(range(copies), originals, strict=False):
            codes[f"copy of {key}"] = disguise(codes[key], generator)
            pairs[disguise.__name__].append(frozenset((key, f"copy of {key}")))
    return [author(key, code) for key, code in codes.items()], pairs
