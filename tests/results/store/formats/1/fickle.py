from diam_protocol import run

run(lambda turn: "c2e" if turn.seat else turn.random.choice(turn.legal_moves))
