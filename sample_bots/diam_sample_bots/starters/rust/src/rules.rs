//! The rules of Diam for 2, 3 and 4 players. A position has no past, so draws are left to the arena.

#![allow(dead_code, reason = "a strategy uses only what it needs")]

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use Colour::{Black, Maroon, Orange, Red};

/// The cells form a ring, and cell `i` faces cell `(i + 4) % 8`.
pub const CELLS: usize = 8;
pub const MAX_HEIGHT: usize = 4;
pub const PIECES_PER_COLOUR: usize = 4;

/// 0 owns orange and red; 1 owns maroon and black.
pub type Team = usize;

/// The pieces of one cell, bottom first, with `None` above them.
pub type Stack = [Option<Colour>; MAX_HEIGHT];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Colour {
    Orange = b'O',
    Red = b'R',
    Maroon = b'M',
    Black = b'B',
}

impl Colour {
    pub fn team(self) -> Team {
        match self {
            Orange | Red => 0,
            Maroon | Black => 1,
        }
    }

    fn from_letter(letter: u8) -> Option<Self> {
        [Orange, Red, Maroon, Black].into_iter().find(|&colour| colour as u8 == letter)
    }
}

impl Display for Colour {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", char::from(*self as u8))
    }
}

/// Cells count from 0, which is `a`. Prints and parses as `O@c`, `c2d` or `pass`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// Puts a piece from the reserve on a cell.
    Place { colour: Colour, to: u8 },
    /// Takes the piece at `level` (1 is the bottom), and all above it, to a neighbouring cell.
    Shift { from: u8, level: u8, to: u8 },
    /// The only move of a seat that can neither place nor shift.
    Pass,
}

impl Display for Move {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = |cell: u8| char::from(b'a' + cell);
        match *self {
            Move::Place { colour, to } => write!(f, "{colour}@{}", name(to)),
            Move::Shift { from, level, to } => write!(f, "{}{level}{}", name(from), name(to)),
            Move::Pass => write!(f, "pass"),
        }
    }
}

impl FromStr for Move {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = match *text.as_bytes() {
            [letter, b'@', to @ b'a'..=b'h'] => {
                Colour::from_letter(letter).map(|colour| Move::Place { colour, to: to - b'a' })
            }
            [from @ b'a'..=b'h', level @ b'1'..=b'4', to @ b'a'..=b'h'] => {
                Some(Move::Shift { from: from - b'a', level: level - b'0', to: to - b'a' })
            }
            _ => (text == "pass").then_some(Move::Pass),
        };
        parsed.ok_or_else(|| format!("{text:?} is not a move such as O@c, c2d or pass"))
    }
}

/// A small value: copy it, or use it as the key of a map. Prints as `OM/-/R/-/-/-/B/- 2 4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The stacks of cells `a` to `h`.
    pub board: [Stack; CELLS],
    pub players: usize,
    /// How many moves have been played.
    pub ply: usize,
}

impl Position {
    /// Reads a board given as one string for each cell, bottom first, such as `"OM"` or `""`.
    pub fn new(stacks: &[&str], players: usize, ply: usize) -> Result<Self, String> {
        if stacks.len() != CELLS || !(2..=4).contains(&players) {
            return Err(format!("no position has {} cells and {players} players", stacks.len()));
        }
        let mut board = [[None; MAX_HEIGHT]; CELLS];
        for (stack, letters) in board.iter_mut().zip(stacks) {
            for (piece, letter) in stack.iter_mut().zip(letters.bytes()) {
                *piece = Colour::from_letter(letter);
            }
            if height(stack) != letters.len() {
                return Err(format!("{letters:?} is not a stack of up to 4 of O, R, M and B"));
            }
        }
        Ok(Self { board, players, ply })
    }

    /// The team to move.
    pub fn team(&self) -> Team {
        self.ply % 2
    }

    /// The seat to move.
    pub fn seat(&self) -> usize {
        let order = match self.players {
            2 => [0, 1, 0, 1],
            3 => [0, 1, 0, 2],
            _ => [0, 2, 1, 3],
        };
        order[self.ply % 4]
    }

    /// The colours that the seat to move places, in the order of their letters.
    pub fn colours(&self) -> &'static [Colour] {
        match (self.players, self.seat()) {
            (2 | 3, 0) => &[Orange, Red],
            (2, _) => &[Black, Maroon],
            (4, 0) => &[Orange],
            (4, 1) => &[Red],
            (3, 1) | (4, 2) => &[Maroon],
            _ => &[Black],
        }
    }

    /// How many pieces of a colour are still to be placed.
    pub fn reserve(&self, colour: Colour) -> usize {
        let placed = self.board.as_flattened().iter().filter(|&&piece| piece == Some(colour));
        PIECES_PER_COLOUR.saturating_sub(placed.count())
    }

    /// The owner of the highest diam: two pieces of one colour that face each other above level 1.
    pub fn winner(&self) -> Option<Team> {
        for i in (1..MAX_HEIGHT).rev() {
            for cell in 0..CELLS / 2 {
                let piece = self.board[cell][i];
                if piece.is_some() && piece == self.board[cell + CELLS / 2][i] {
                    return piece.map(Colour::team);
                }
            }
        }
        None
    }

    /// Sorted as the arena sorts them. A won position has none, and a stuck seat has only `Pass`.
    pub fn legal_moves(&self) -> Vec<Move> {
        if self.winner().is_some() {
            return Vec::new();
        }
        let heights = self.board.map(|stack| height(&stack));
        let mut moves = Vec::with_capacity(32);
        for &colour in self.colours().iter().filter(|&&colour| self.reserve(colour) > 0) {
            let open = (0..CELLS).filter(|&to| heights[to] < MAX_HEIGHT);
            moves.extend(open.map(|to| Move::Place { colour, to: to as u8 }));
        }
        for from in 0..CELLS {
            let (before, after) = ((from + CELLS - 1) % CELLS, (from + 1) % CELLS);
            for below in 0..heights[from] {
                if self.board[from][below].map(Colour::team) != Some(self.team()) {
                    continue;
                }
                let level = below as u8 + 1;
                for to in [before.min(after), before.max(after)] {
                    if heights[to] + heights[from] - below <= MAX_HEIGHT {
                        moves.push(Move::Shift { from: from as u8, level, to: to as u8 });
                    }
                }
            }
        }
        if moves.is_empty() {
            moves.push(Move::Pass);
        }
        moves
    }

    /// The position after a move. It does not check that the move is legal.
    #[must_use = "play returns a new position, and leaves this one as it was"]
    pub fn play(&self, chosen: Move) -> Self {
        let mut board = self.board;
        match chosen {
            Move::Place { colour, to } => {
                let target = &mut board[usize::from(to)];
                target[height(target)] = Some(colour);
            }
            Move::Shift { from, level, to } => {
                let (from, below, to) = (from as usize, level as usize - 1, to as usize);
                let landing = height(&board[to]);
                for i in 0..height(&board[from]) - below {
                    board[to][landing + i] = board[from][below + i].take();
                }
            }
            Move::Pass => {}
        }
        Self { board, players: self.players, ply: self.ply + 1 }
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let stacks = self.board.map(|stack| match height(&stack) {
            0 => "-".to_string(),
            _ => stack.iter().flatten().map(Colour::to_string).collect(),
        });
        write!(f, "{} {} {}", stacks.join("/"), self.players, self.ply)
    }
}

/// The number of pieces in a stack.
pub fn height(stack: &Stack) -> usize {
    stack.iter().take_while(|piece| piece.is_some()).count()
}
