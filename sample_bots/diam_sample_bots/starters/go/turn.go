package main

import (
	"math/rand/v2"
	"time"
)

// Turn is one request for a move.
type Turn struct {
	Position   Position
	LegalMoves []Move // sorted, and never empty
	History    []Move // every move from the empty board
	Seat       int
	Team       int
	MaxPlies   int // the game is drawn when this many plies have been played

	TimeMs      int  // the most that this move may take
	ClockMs     *int // what is left on the game clock; nil without one
	IncrementMs *int // what the game clock gains after each move; nil without one

	Random *rand.Rand // seeded by the arena for each game, so that games repeat
	Memory *Memory

	Info   string // set it to keep a text with this move in the replay
	Resign bool   // set it to give up the game; the move returned is then ignored

	received time.Time
}

// TimeLeft is the time until this move is late. Keep some in hand for the reply to travel.
func (t *Turn) TimeLeft() time.Duration {
	return time.Duration(t.TimeMs)*time.Millisecond - time.Since(t.received)
}
