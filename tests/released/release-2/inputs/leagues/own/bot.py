import sys

from diam_protocol import run

run(lambda turn: sys.exit(1) if "fail" in sys.argv else turn.legal_moves[0])
