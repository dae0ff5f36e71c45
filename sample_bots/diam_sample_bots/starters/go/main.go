// A bot for Diam Arena. This file talks to the arena; the one to edit is strategy.go.
package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	zmq "github.com/pebbe/zmq4"
	"github.com/shamaton/msgpack/v3"
)

const maxInfoBytes = 1000

// header is read first and alone, since a later type of message may give other names a new meaning.
type header struct {
	Type string `msgpack:"type"`
	ID   int    `msgpack:"id"`
}

// request holds what this bot reads of start, turn, end and quit. Other fields are skipped.
type request struct {
	Seed        uint64   `msgpack:"seed"`
	Players     int      `msgpack:"players"`
	Seat        int      `msgpack:"seat"`
	Team        int      `msgpack:"team"`
	Ply         int      `msgpack:"ply"`
	MaxPlies    int      `msgpack:"max_plies"`
	Board       []string `msgpack:"board"`
	History     []string `msgpack:"history"`
	LegalMoves  []string `msgpack:"legal_moves"`
	TimeMs      int      `msgpack:"time_ms"`
	ClockMs     *int     `msgpack:"clock_ms"`
	IncrementMs *int     `msgpack:"increment_ms"`
	Detail      string   `msgpack:"detail"`
}

type reply map[string]any

// game is what lasts from one start to the next.
type game struct {
	random *rand.Rand
	memory Memory
}

func newGame(seed uint64) *game {
	return &game{random: rand.New(rand.NewPCG(seed, 0))}
}

func main() {
	endpoint := os.Getenv("DIAM_ENDPOINT")
	if endpoint == "" {
		fmt.Fprintln(os.Stderr, "DIAM_ENDPOINT is not set: the arena starts this bot. In its folder, run: diam-arena check .")
		os.Exit(2)
	}
	// Left alone, Go lets its garbage grow as large as the live data, whatever the arena's limit.
	if megabytes, err := strconv.ParseInt(os.Getenv("DIAM_MEMORY_MB"), 10, 64); err == nil {
		debug.SetMemoryLimit(megabytes << 20 * 3 / 4)
	}
	if err := serve(endpoint, os.Getenv("DIAM_TOKEN")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve says hello, then answers the arena until it says quit.
func serve(endpoint, token string) error {
	// The arena suspends and continues bots, which interrupts their system calls.
	zmq.SetRetryAfterEINTR(true)
	socket, err := zmq.NewSocket(zmq.REQ)
	if err != nil {
		return fmt.Errorf("cannot make a ZeroMQ socket: %w", err)
	}
	defer socket.Close()
	if err := socket.Connect(endpoint); err != nil {
		return fmt.Errorf("cannot connect to the arena at %s: %w", endpoint, err)
	}

	current := newGame(0)
	answer := reply{"type": "hello", "protocol": 1, "token": token}
	for {
		frame, err := exchange(socket, answer)
		if err != nil {
			return fmt.Errorf("lost the arena: %w", err)
		}
		received := time.Now()
		head, body, err := decode(frame)
		if err != nil {
			return fmt.Errorf("cannot read the arena's message: %w", err)
		}
		if body.Detail != "" {
			fmt.Fprintln(os.Stderr, "The arena says:", body.Detail)
		}
		answer = reply{"type": "ok"}
		switch head.Type {
		case "quit":
			return nil
		case "start":
			current = newGame(body.Seed)
		case "turn":
			if answer, err = current.play(body, received); err != nil {
				return fmt.Errorf("cannot read the arena's turn: %w", err)
			}
		}
		answer["id"] = head.ID
	}
}

func exchange(socket *zmq.Socket, answer reply) ([]byte, error) {
	frame, err := msgpack.Marshal(answer)
	if err != nil {
		return nil, err
	}
	if _, err := socket.SendBytes(frame, 0); err != nil {
		return nil, err
	}
	return socket.RecvBytes(0)
}

func decode(frame []byte) (head header, body request, err error) {
	if err = msgpack.Unmarshal(frame, &head); err != nil {
		return head, body, err
	}
	switch head.Type {
	case "start", "turn", "end", "quit":
		err = msgpack.Unmarshal(frame, &body)
	}
	return head, body, err
}

// play asks the strategy for its move.
func (g *game) play(body request, received time.Time) (reply, error) {
	position, positionErr := NewPosition(body.Board, body.Players, body.Ply)
	legalMoves, legalErr := parseMoves(body.LegalMoves)
	history, historyErr := parseMoves(body.History)
	if err := errors.Join(positionErr, legalErr, historyErr); err != nil {
		return nil, err
	}
	turn := Turn{
		Position:    position,
		LegalMoves:  legalMoves,
		History:     history,
		Seat:        body.Seat,
		Team:        body.Team,
		MaxPlies:    body.MaxPlies,
		TimeMs:      body.TimeMs,
		ClockMs:     body.ClockMs,
		IncrementMs: body.IncrementMs,
		Random:      g.random,
		Memory:      &g.memory,
		received:    received,
	}
	move := chooseMove(&turn)
	if turn.Resign {
		return reply{"type": "resign"}, nil
	}
	answer := reply{"type": "move", "move": move.String()}
	if turn.Info != "" {
		// The arena keeps no more, and a message that is too long, or not UTF-8, would forfeit the game.
		answer["info"] = strings.ToValidUTF8(turn.Info[:min(len(turn.Info), maxInfoBytes)], "")
	}
	return answer, nil
}

func parseMoves(texts []string) (moves []Move, err error) {
	moves = make([]Move, len(texts))
	for i, text := range texts {
		if moves[i], err = ParseMove(text); err != nil {
			return nil, err
		}
	}
	return moves, nil
}
