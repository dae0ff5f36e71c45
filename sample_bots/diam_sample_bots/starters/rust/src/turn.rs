//! What the strategy is given.

#![allow(dead_code, reason = "a strategy uses only what it needs")]

use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;

use crate::rules::{Move, Position, Team};
use crate::strategy::Memory;

/// Quick, and the same on every machine.
pub type Random = Xoshiro256PlusPlus;

/// One request for a move.
pub struct Turn<'game> {
    pub position: Position,
    /// Sorted, and never empty.
    pub legal_moves: Vec<Move>,
    /// Every move from the empty board.
    pub history: Vec<Move>,
    pub seat: usize,
    pub team: Team,
    /// The game is drawn when this many plies have been played.
    pub max_plies: usize,
    /// When the request came.
    pub received: Instant,
    /// The most that this move may take.
    pub time_ms: u64,
    /// What is left on the game clock, if there is one.
    pub clock_ms: Option<u64>,
    /// What the game clock gains after each move.
    pub increment_ms: Option<u64>,
    /// Seeded by the arena for each game, so that games repeat.
    pub random: &'game mut Random,
    pub memory: &'game mut Memory,
    /// Set it to keep a text with this move in the replay.
    pub info: Option<String>,
    /// Set it to give up the game; the move returned is then ignored.
    pub resign: bool,
}

impl Turn<'_> {
    /// The time until this move is late. Keep some in hand for the reply to travel.
    pub fn time_left(&self) -> Duration {
        Duration::from_millis(self.time_ms).saturating_sub(self.received.elapsed())
    }
}
