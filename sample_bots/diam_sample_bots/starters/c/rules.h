// The rules of Diam for 2, 3 and 4 players. Nothing here allocates, so copy positions freely.
//
// Cells a to h are 0 to 7, and levels are 1 to 4. A colour is its letter: team 0 owns 'O' and 'R',
// team 1 owns 'M' and 'B'. A position has no past, so it knows nothing of draws.
#ifndef RULES_H
#define RULES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CELLS = 8,
    MAX_HEIGHT = 4,
    PIECES_PER_COLOUR = 4,
    MAX_MOVES = 32, // two colours onto eight cells, and eight pieces in two directions
    NO_WINNER = -1,
};

enum { MOVE_PASS, MOVE_PLACE, MOVE_SHIFT };

typedef struct {
    uint8_t kind;
    char colour;   // of the piece that is placed
    uint8_t from;  // the cell that a shift leaves
    uint8_t level; // of the lowest piece that is shifted
    uint8_t to;    // the cell that gains pieces
} Move;

typedef struct {
    int count;
    Move moves[MAX_MOVES];
} MoveList;

// Read the fields freely; make new positions with position_init and position_play.
typedef struct {
    char stacks[CELLS][MAX_HEIGHT + 1]; // bottom first, padded with '\0': "OM"
    uint8_t heights[CELLS];
    uint8_t reserves[4]; // see position_reserve
    int players;
    int ply;    // how many moves have been played
    int winner; // the team that owns a diam, or NO_WINNER
} Position;

// Returns false if the stacks (such as "OM" and "") or the numbers do not make a position.
bool position_init(Position *position, const char *const stacks[CELLS], int players, int ply);

// The moves, sorted by their text: none once a team has won, and only a pass for a stuck seat.
MoveList position_legal_moves(const Position *position);

// The position after a move. For speed, it does not check that the move is legal.
Position position_play(const Position *position, Move move);

// The team and the seat to move.
int position_team(const Position *position);
int position_seat(const Position *position);

// How many pieces of a colour are still to be placed.
int position_reserve(const Position *position, char colour);

int colour_team(char colour);

// Text is returned by value: printf("%s\n", move_text(move).text);
typedef struct {
    char text[CELLS * (MAX_HEIGHT + 1)];
} Text;

Text board_text(const Position *position); // "OM/-/R/-/-/-/B/-"
Text move_text(Move move);                 // "O@c", "c2d" or "pass"

// Returns false if the text is not spelt like a move.
bool move_parse(Move *move, const char *text);

bool move_equal(Move a, Move b);

#endif
