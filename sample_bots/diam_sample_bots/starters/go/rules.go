// The rules of Diam for 2, 3 and 4 players. A position has no past, so draws are left to the arena.

package main

import (
	"fmt"
	"strings"
)

const (
	Cells           = 8 // in a ring; cell i faces cell (i + 4) % 8
	MaxHeight       = 4
	PiecesPerColour = 4
)

// Colour is the colour of a piece.
type Colour uint8

// The colours are in the order of their letters, which is how moves sort.
const (
	NoColour Colour = iota
	Black
	Maroon
	Orange
	Red
)

const colourLetters = "-BMOR"

// Team is the owner of the colour: 0 for orange and red, 1 for maroon and black.
func (c Colour) Team() int {
	if c >= Orange {
		return 0
	}
	return 1
}

func (c Colour) String() string { return colourLetters[c : c+1] }

// parseColour returns NoColour for a letter that names none.
func parseColour(letter byte) Colour {
	return Colour(max(0, strings.IndexByte(colourLetters, letter)))
}

// Stack holds the pieces of one cell, bottom first, with NoColour above them.
type Stack [MaxHeight]Colour

// Height is the number of pieces.
func (s Stack) Height() int {
	height := 0
	for height < MaxHeight && s[height] != NoColour {
		height++
	}
	return height
}

// Board holds the stacks of cells a to h.
type Board [Cells]Stack

// String gives the arena's notation, such as "OM/-/R/-/-/-/B/-".
func (b Board) String() string {
	stacks := make([]string, Cells)
	for cell, stack := range b {
		for _, colour := range stack[:max(1, stack.Height())] {
			stacks[cell] += colour.String()
		}
	}
	return strings.Join(stacks, "/")
}

// Move is a placing if it has a Colour, a shift if it has a Level, and otherwise a pass.
type Move struct {
	Colour Colour // the piece to place
	From   uint8  // the cell to shift from: 0 is a
	Level  uint8  // the lowest piece to shift: 1 is the bottom
	To     uint8  // the cell that gains the pieces
}

// Pass is the only move of a seat that can neither place nor shift.
var Pass = Move{}

// String gives the arena's notation: "O@c", "c2d" or "pass".
func (m Move) String() string {
	switch {
	case m.Colour != NoColour:
		return string([]byte{colourLetters[m.Colour], '@', 'a' + m.To})
	case m.Level != 0:
		return string([]byte{'a' + m.From, '0' + m.Level, 'a' + m.To})
	default:
		return "pass"
	}
}

// ParseMove reads what Move.String writes. The move need not be legal.
func ParseMove(text string) (Move, error) {
	if text == "pass" {
		return Pass, nil
	}
	if len(text) == 3 {
		colour, from, level, to := parseColour(text[0]), text[0]-'a', text[1]-'0', text[2]-'a'
		if colour != NoColour && text[1] == '@' && to < Cells {
			return Move{Colour: colour, To: to}, nil
		}
		if from < Cells && 1 <= level && level <= MaxHeight && to < Cells {
			return Move{From: from, Level: level, To: to}, nil
		}
	}
	return Pass, fmt.Errorf("%q is not a move such as O@c, c2d or pass", text)
}

// By the number of players: who moves at each ply % 4, and what each seat places.
var (
	turnOrder   = [...][4]int{2: {0, 1, 0, 1}, 3: {0, 1, 0, 2}, 4: {0, 2, 1, 3}}
	seatColours = [...][][]Colour{
		2: {{Orange, Red}, {Black, Maroon}},
		3: {{Orange, Red}, {Maroon}, {Black}},
		4: {{Orange}, {Red}, {Maroon}, {Black}},
	}
)

// Position is a small value: copy it, compare it with ==, or use it as the key of a map.
// A game starts from Position{Players: 2}.
type Position struct {
	Board   Board
	Players int
	Ply     int // how many moves have been played
}

// NewPosition reads a board given as one string for each cell, bottom first, such as "OM" or "".
func NewPosition(stacks []string, players, ply int) (Position, error) {
	if len(stacks) != Cells || players < 2 || players > 4 || ply < 0 {
		return Position{}, fmt.Errorf("no position has %d cells and %d players at ply %d", len(stacks), players, ply)
	}
	p := Position{Players: players, Ply: ply}
	for cell, letters := range stacks {
		for i := range len(letters) {
			colour := parseColour(letters[i])
			if i == MaxHeight || colour == NoColour {
				return Position{}, fmt.Errorf("%q is not a stack of up to %d of O, R, M and B", letters, MaxHeight)
			}
			p.Board[cell][i] = colour
		}
	}
	return p, nil
}

// String gives the arena's notation, such as "OM/-/R/-/-/-/B/- 2 4".
func (p Position) String() string { return fmt.Sprintf("%v %d %d", p.Board, p.Players, p.Ply) }

// Team is the team to move.
func (p Position) Team() int { return p.Ply % 2 }

// Seat is the seat to move.
func (p Position) Seat() int { return turnOrder[p.Players][p.Ply%4] }

// Reserve is how many pieces of a colour are still to be placed.
func (p Position) Reserve(colour Colour) int {
	left := PiecesPerColour
	for _, stack := range p.Board {
		for _, piece := range stack {
			if piece == colour {
				left--
			}
		}
	}
	return left
}

// Winner is the team that owns the highest diam: two pieces of one colour that face each other above level 1.
func (p Position) Winner() (team int, won bool) {
	for i := MaxHeight - 1; i > 0; i-- {
		for cell := range Cells / 2 {
			if colour := p.Board[cell][i]; colour != NoColour && colour == p.Board[cell+Cells/2][i] {
				return colour.Team(), true
			}
		}
	}
	return 0, false
}

// LegalMoves are sorted as the arena sorts them. A won position has none, and a stuck seat has only Pass.
func (p Position) LegalMoves() []Move {
	if _, won := p.Winner(); won {
		return nil
	}
	var heights [Cells]int
	for cell, stack := range p.Board {
		heights[cell] = stack.Height()
	}
	moves := make([]Move, 0, 32)
	for _, colour := range seatColours[p.Players][p.Seat()] {
		if p.Reserve(colour) <= 0 {
			continue
		}
		for to := range uint8(Cells) {
			if heights[to] < MaxHeight {
				moves = append(moves, Move{Colour: colour, To: to})
			}
		}
	}
	for from := range uint8(Cells) {
		before, after := (from+Cells-1)%Cells, (from+1)%Cells
		for below := range heights[from] {
			if p.Board[from][below].Team() != p.Team() {
				continue
			}
			for _, to := range [...]uint8{min(before, after), max(before, after)} {
				if heights[to]+heights[from]-below <= MaxHeight {
					moves = append(moves, Move{From: from, Level: uint8(below + 1), To: to})
				}
			}
		}
	}
	if len(moves) == 0 {
		return append(moves, Pass)
	}
	return moves
}

// Play returns the position after a move, and leaves p as it was. It does not check that the move is legal.
func (p Position) Play(move Move) Position {
	room := p.Board[move.To][p.Board[move.To].Height():]
	switch {
	case move.Colour != NoColour:
		room[0] = move.Colour
	case move.Level != 0:
		lifted := p.Board[move.From][move.Level-1:]
		copy(room, lifted)
		clear(lifted)
	}
	p.Ply++
	return p
}
