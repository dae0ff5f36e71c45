// What the strategy is given, and what it must give back.
#ifndef TURN_H
#define TURN_H

#include "rules.h"

enum { NO_CLOCK = -1, INFO_BYTES = 1000 };

typedef struct {
    uint64_t state;
} Random;

typedef struct {
    Position position;
    MoveList legal;      // sorted, and never empty
    const Move *history; // every move from the empty board; valid during this turn
    int history_count;
    int seat;
    int team;
    int max_plies;
    int time_ms;      // the most that this move may take
    int clock_ms;     // what is left on the game clock, or NO_CLOCK
    int increment_ms; // what the game clock gains after each move, or NO_CLOCK
    double received_ms;
    Random *random;            // seeded by the arena for each game
    char info[2 * INFO_BYTES]; // write UTF-8 here; the replay keeps the first INFO_BYTES
} Turn;

// Yours to write, in strategy.c. Returns one of turn->legal.
Move choose_move(Turn *turn);

// Milliseconds until this move is late. Keep some in hand for the reply to travel.
double time_left_ms(const Turn *turn);

// Milliseconds on a clock that never jumps.
double now_ms(void);

// A number from 0 to limit - 1, the same on every system for the same seed. The limit is positive.
int random_below(Random *random, int limit);

#endif
