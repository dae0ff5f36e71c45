"""diam-arena book"""

import os
from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify, with_progress
from diam_arena.cli._flags import Flags, with_settings
from diam_arena.cli._solver import DEFAULT_DEPTH, DEFAULT_MEMORY, Depth, Memory, make_solvers, parse_depth
from diam_arena.config import parsed
from diam_arena.errors import InputError
from diam_arena.files import replacing
from diam_arena.game.solver import in_plies
from diam_arena.settings import Settings, whole
from diam_arena.text import count

_PURPOSE = "diam-arena book"
_SIZE = "1000"


@with_settings("players", "seed", seed="Chooses a new book's openings.  [default: 1]")
def command(
    flags: Flags,
    book: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME|FILE]", help="A book to vet. Without one, a book is made.", show_default=False
        ),
    ] = None,
    size: Annotated[
        str | None, typer.Option("--size", metavar="N", help=f"Openings in a new book.  [default: {_SIZE}]")
    ] = None,
    depth: Depth = DEFAULT_DEPTH,
    memory: Memory = DEFAULT_MEMORY,
    out: Annotated[
        str | None,
        typer.Option(
            "--out", metavar="FILE", help="Write the new book here, or a vetted book's fit openings."
        ),
    ] = None,
) -> None:
    """Make an opening book, or vet one.

    An opening is fit if it has 4 to 8 plies, is not mirrored and cannot be by the next move, holds no forced
    win within --depth, and repeats no other up to symmetry. Vetting names each line that is not, and then
    exits with status 2, unless --out keeps the rest. It needs the [solver] extra.

    \b
    Examples:
      diam-arena book --players 4 --size 200 --seed 7 --out club.txt
      diam-arena book club.txt --players 4 --depth 13
    """
    from diam_arena.game.book import MOST_OPENINGS

    settings, plies = Settings.parse(flags), parse_depth(depth)
    target = None if out is None else _writable(Path(out).expanduser())
    if book is None:
        openings = parsed("--size", _SIZE if size is None else size, whole(1, MOST_OPENINGS))
        _make(settings, openings, plies, memory, target)
    elif size is not None or "seed" in flags:
        raise InputError("--size and --seed are for making a book.", f"To make this one, write --out {book}.")
    else:
        _vet(book, settings.players, plies, memory, target)


def _writable(path: Path) -> Path:
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"--out {path} is not an ordinary file.", "Give a file's name, like club.txt.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is missing or read-only.", "Choose another --out.")
    return path


def _write(target: Path, text: str, openings: int) -> None:
    with replacing(target) as file:
        file.write(text)
    notify(f"Wrote {count(openings, 'opening')} to {target}. A league plays them with --book {target}.")


def _make(settings: Settings, size: int, depth: int, memory: str, target: Path | None) -> None:
    from diam_arena.game.book.making import book_text, find_openings

    (solver,) = make_solvers(_PURPOSE, memory)
    found = find_openings(solver, settings.players, size, depth, settings.seed)
    openings = list(with_progress(found, 0, size, "openings"))
    text = book_text(openings, settings.players, depth, settings.seed)
    if target:
        _write(target, text, len(openings))
    else:
        print(text, end="")
    if len(openings) < size:
        raise InputError(
            f"Fit openings ran out, so the book has {len(openings):,} of {size:,}.",
            "Lower --size or --depth.",
        )


def _vet(book: str, players: int, depth: int, memory: str, target: Path | None) -> None:
    from diam_arena.game.book.vetting import numbered_openings, vet

    openings = numbered_openings(book, players)
    source = Path(book).expanduser()
    if target and target.exists() and source.exists() and target.samefile(source):
        raise InputError(
            f"--out {target} is the book itself, whose other lines would be lost.", "Choose another."
        )
    (solver,) = make_solvers(_PURPOSE, memory)
    flaws = dict(with_progress(vet(solver, openings.items(), players, depth), 0, len(openings), "openings"))
    fit = [" ".join(openings[number]) + "\n" for number, flaw in flaws.items() if not flaw]
    for number, flaw in flaws.items():
        if flaw:
            print(f"line {number}: {flaw}")
    print(
        f"Fit for {players} players, at {in_plies(depth)}: {len(fit):,} of {count(len(openings), 'opening')}."
    )
    if target and fit:
        _write(target, "".join(fit), len(fit))
    elif len(fit) < len(openings):
        cure = "Remove them, or keep the rest with --out FILE" if fit else "Make a book with: diam-arena book"
        raise InputError(f"{book} has {count(len(openings) - len(fit), 'unfit opening')}.", f"{cure}.")
