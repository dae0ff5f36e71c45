//! The conformance driver. `run.sh` builds it beside the starter's `rules.rs`.

mod rules;

use std::error::Error;
use std::io;

use rules::Position;

fn winner(position: &Position) -> String {
    position.winner().map_or("-".to_string(), |team| team.to_string())
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lines() {
        let line = line?.replace('-', "");
        let [board, players, ply] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err("expected BOARD PLAYERS PLY".into());
        };
        let stacks: Vec<&str> = board.split('/').collect();
        let position = Position::new(&stacks, players.parse()?, ply.parse()?)?;
        print!("{}", winner(&position));
        for legal in position.legal_moves() {
            // Playing the move as read back from its text checks the parser too.
            let after = position.play(legal.to_string().parse()?);
            let text = after.to_string();
            let (board, _) = text.split_once(' ').ok_or("a position is printed with spaces")?;
            print!(" {legal}={board}:{}", winner(&after));
        }
        println!();
    }
    Ok(())
}
