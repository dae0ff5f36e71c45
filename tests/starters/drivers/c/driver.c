// Answers questions about positions from the starter's rules; see test_starter_rules.py.
#include <stdio.h>
#include <string.h>

#include "rules.h"

static char winner_text(const Position *position) {
    return position->winner == NO_WINNER ? '-' : '0' + position->winner;
}

int main(void) {
    char board[64];
    int players, ply;
    while (scanf("%63s %d %d", board, &players, &ply) == 3) {
        const char *stacks[CELLS];
        for (int cell = 0; cell < CELLS; cell++) {
            const char *stack = strtok(cell == 0 ? board : NULL, "/");
            stacks[cell] = strcmp(stack, "-") == 0 ? "" : stack;
        }
        Position position;
        if (!position_init(&position, stacks, players, ply)) {
            fputs("position_init refused a position\n", stderr);
            return 1;
        }
        putchar(winner_text(&position));
        MoveList legal = position_legal_moves(&position);
        for (int i = 0; i < legal.count; i++) {
            Move move;
            if (!move_parse(&move, move_text(legal.moves[i]).text) ||
                !move_equal(move, legal.moves[i])) {
                fputs("a move did not survive being written and read\n", stderr);
                return 1;
            }
            Position after = position_play(&position, move);
            // The reserves and heights are not printed, and only a second move would use them.
            Position fresh;
            for (int cell = 0; cell < CELLS; cell++) {
                stacks[cell] = after.stacks[cell];
            }
            if (!position_init(&fresh, stacks, players, ply + 1) ||
                memcmp(&fresh, &after, sizeof after) != 0) {
                fputs("a played position differs from the same one made afresh\n", stderr);
                return 1;
            }
            printf(" %s=%s:%c", move_text(move).text, board_text(&after).text, winner_text(&after));
        }
        putchar('\n');
    }
}
