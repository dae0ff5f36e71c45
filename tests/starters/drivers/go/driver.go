// The conformance driver. run.sh builds it beside the starter's rules.go.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"
)

func winner(position Position) string {
	if team, won := position.Winner(); won {
		return strconv.Itoa(team)
	}
	return "-"
}

func main() {
	input := bufio.NewReader(os.Stdin)
	for {
		var board string
		var players, ply int
		if _, err := fmt.Fscan(input, &board, &players, &ply); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		position, err := NewPosition(strings.Split(strings.ReplaceAll(board, "-", ""), "/"), players, ply)
		if err != nil {
			log.Fatal(err)
		}
		words := []string{winner(position)}
		for _, move := range position.LegalMoves() {
			// Playing the move as read back from its text checks the parser too.
			parsed, err := ParseMove(move.String())
			if err != nil {
				log.Fatal(err)
			}
			after := position.Play(parsed)
			words = append(words, fmt.Sprintf("%v=%v:%s", move, after.Board, winner(after)))
		}
		fmt.Println(strings.Join(words, " "))
	}
}
