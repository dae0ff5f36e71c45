// Your bot: edit this file. turn.h says what a turn holds, and rules.h how to look ahead.
// Whatever you print goes to the bot's log.
#include "turn.h"

Move choose_move(Turn *turn) {
    for (int i = 0; i < turn->legal.count; i++) {
        Move move = turn->legal.moves[i];
        if (position_play(&turn->position, move).winner == turn->team) {
            return move;
        }
    }
    return turn->legal.moves[random_below(turn->random, turn->legal.count)];
}
