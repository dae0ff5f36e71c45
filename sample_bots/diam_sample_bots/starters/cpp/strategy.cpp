// Your bot: edit this file. strategy.hpp says what a turn holds, and rules.hpp how to look ahead.
// Whatever you print goes to the bot's log.
#include "strategy.hpp"

diam::Move choose_move(diam::Turn &turn) {
    for (diam::Move move : turn.legal_moves) {
        if (turn.position.play(move).winner() == turn.team) {
            return move;
        }
    }
    return turn.legal_moves[turn.random() % turn.legal_moves.size()];
}
