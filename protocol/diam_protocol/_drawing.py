"""The ring as plain ASCII, which every console can show."""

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
