//! Your bot. This is the file to edit.

use rand::RngExt;

use crate::rules::Move;
use crate::turn::Turn;

/// Lasts from move to move, and is made anew for each game. Add the fields you need.
#[derive(Default)]
pub struct Memory {}

/// Returns one of `turn.legal_moves`. Whatever it prints goes to the bot's log.
pub fn choose_move(turn: &mut Turn) -> Move {
    for &candidate in &turn.legal_moves {
        // A move can also complete the other team's diam, so look at who won.
        if turn.position.play(candidate).winner() == Some(turn.team) {
            return candidate;
        }
    }
    turn.legal_moves[turn.random.random_range(0..turn.legal_moves.len())]
}
