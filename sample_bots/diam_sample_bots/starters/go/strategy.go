package main

// Memory lasts from move to move, and is zero at the start of each game. Add the fields you need.
type Memory struct{}

// chooseMove returns one of turn.LegalMoves. Whatever it prints goes to the bot's log.
func chooseMove(turn *Turn) Move {
	for _, move := range turn.LegalMoves {
		// A move can also complete the other team's diam, so look at who won.
		if team, won := turn.Position.Play(move).Winner(); won && team == turn.Team {
			return move
		}
	}
	return turn.LegalMoves[turn.Random.IntN(len(turn.LegalMoves))]
}
