from diam_protocol import run

run(lambda turn: turn.legal_moves[0])
