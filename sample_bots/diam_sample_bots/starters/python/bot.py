from diam_protocol import Turn, run


def choose(turn: Turn) -> str:
    """Return one of turn.legal_moves."""
    for move in turn.legal_moves:
        if turn.position.play(move).winner == turn.team:
            return move
    return turn.random.choice(turn.legal_moves)


if __name__ == "__main__":
    run(choose)
