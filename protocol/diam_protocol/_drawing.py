"""The ring as plain ASCII, which every console can show, and as a picture."""

from collections.abc import Iterator

from diam_protocol._board import CELLS, HEIGHT, Board

_RING = r"""
                {a}
    {h}        |        {b}
               \    |    /
                 \  |  /
{g} -----------+----------- {c}
                 /  |  \
               /    |    \
    {f}        |        {d}
                {e}
"""


def draw_ring(board: Board) -> str:
    """Lines join the cells that face each other; a stack reads from level 1 on the left."""
    cells = {name: f"{name} [{stack:.<{HEIGHT}}]" for name, stack in zip(CELLS, board, strict=True)}
    return _RING.strip("\n").format(**cells)


PICTURE_SIZE = 400
LEVEL_WIDTH, LEVEL_HEIGHT = 44, 16
PAINTS = {"O": "#f59e2b", "R": "#d92d20", "M": "#7a2e3b", "B": "#1c1c1c", "": "#e4e0d8"}
_CENTRES = ((200, 55), (302, 98), (345, 200), (302, 302), (200, 345), (98, 302), (55, 200), (98, 98))


def levels(board: Board) -> Iterator[tuple[int, int, str]]:
    """Yield each level of each cell: its left and top in the picture, and its piece or ""."""
    for (x, y), stack in zip(_CENTRES, board, strict=True):
        for level in range(HEIGHT):
            yield x - LEVEL_WIDTH // 2, y + (1 - level) * (LEVEL_HEIGHT + 1), stack[level : level + 1]


def draw_svg(board: Board, caption: str) -> str:
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for (x, y), (far_x, far_y) in zip(_CENTRES[:4], _CENTRES[4:], strict=True):
        parts.append(f'<path d="M{x} {y}L{far_x} {far_y}" stroke="#bbb"/>')
    for name, (x, y) in zip(CELLS, _CENTRES, strict=True):
        beside = LEVEL_WIDTH // 2 + 10
        parts.append(f'<text x="{x + (beside if x >= 200 else -beside)}" y="{y + 4}">{name}</text>')
    for left, top, piece in levels(board):
        size = f'width="{LEVEL_WIDTH}" height="{LEVEL_HEIGHT}"'
        parts.append(f'<rect x="{left}" y="{top}" {size} rx="4" fill="{PAINTS[piece]}"/>')
        if piece:
            ink = "black" if piece == "O" else "white"
            parts.append(f'<text x="{left + LEVEL_WIDTH // 2}" y="{top + 13}" fill="{ink}">{piece}</text>')
    for row, sentence in enumerate(caption.removesuffix(".").split(". ")):
        parts.append(f'<text x="200" y="{PICTURE_SIZE + 5 + 18 * row}">{sentence}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PICTURE_SIZE}" height="{PICTURE_SIZE + 35}" '
        f'font-family="sans-serif" font-size="13" text-anchor="middle">{"".join(parts)}</svg>'
    )
