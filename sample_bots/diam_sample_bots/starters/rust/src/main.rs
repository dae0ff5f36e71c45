//! A bot for Diam Arena. This file talks to the arena; the one to edit is `strategy.rs`.

mod rules;
mod strategy;
mod turn;

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use zeromq::{ReqSocket, Socket, SocketRecv, SocketSend};

use rules::{Move, Position};
use strategy::Memory;
use turn::{Random, Turn};

const MAX_INFO_CHARS: usize = 1000;

/// Read first and alone, since a later type of message may give other names a new meaning.
#[derive(Deserialize)]
struct Header<'frame> {
    r#type: &'frame str,
    id: Option<u32>,
}

#[derive(Deserialize)]
struct Start {
    seed: u64,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'frame"))]
struct TurnRequest<'frame> {
    players: usize,
    seat: usize,
    team: usize,
    ply: usize,
    max_plies: usize,
    board: Vec<&'frame str>,
    history: Vec<&'frame str>,
    legal_moves: Vec<&'frame str>,
    time_ms: u64,
    clock_ms: Option<u64>,
    increment_ms: Option<u64>,
}

/// What this bot reads of `end` and `quit`.
#[derive(Deserialize)]
struct Farewell {
    detail: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Reply {
    Hello { protocol: u32, token: String },
    Move { id: u32, r#move: String, info: Option<String> },
    Resign { id: u32 },
    Ok { id: u32 },
}

/// What lasts from one `start` to the next.
struct Game {
    random: Random,
    memory: Memory,
}

impl Game {
    fn new(seed: u64) -> Self {
        Self { random: Random::seed_from_u64(seed), memory: Memory::default() }
    }

    /// Asks the strategy for its move.
    fn play(&mut self, id: u32, frame: &[u8]) -> Result<Reply, Box<dyn Error>> {
        let received = Instant::now();
        let request: TurnRequest = rmp_serde::from_slice(frame)?;
        let mut turn = Turn {
            position: Position::new(&request.board, request.players, request.ply)?,
            legal_moves: parse_moves(&request.legal_moves)?,
            history: parse_moves(&request.history)?,
            seat: request.seat,
            team: request.team,
            max_plies: request.max_plies,
            received,
            time_ms: request.time_ms,
            clock_ms: request.clock_ms,
            increment_ms: request.increment_ms,
            random: &mut self.random,
            memory: &mut self.memory,
            info: None,
            resign: false,
        };
        let chosen = strategy::choose_move(&mut turn);
        if turn.resign {
            return Ok(Reply::Resign { id });
        }
        // The arena keeps no more, and a message that is too long would forfeit the game.
        let info = turn.info.map(|text| text.chars().take(MAX_INFO_CHARS).collect());
        Ok(Reply::Move { id, r#move: chosen.to_string(), info })
    }
}

fn parse_moves(texts: &[&str]) -> Result<Vec<Move>, String> {
    texts.iter().map(|text| text.parse()).collect()
}

/// Says hello, then answers the arena until it says quit.
///
/// The arena suspends and continues bots; Tokio repeats the wait that this interrupts.
#[tokio::main(flavor = "current_thread")]
async fn serve(endpoint: &str, token: String) -> Result<(), Box<dyn Error>> {
    let mut socket = ReqSocket::new();
    socket.connect(endpoint).await?;

    let mut game = Game::new(0);
    let mut reply = Reply::Hello { protocol: 1, token };
    loop {
        // Plain `to_vec` would write an array where the arena expects a map.
        socket.send(rmp_serde::to_vec_named(&reply)?.into()).await?;
        let frame: Vec<u8> = socket.recv().await?.try_into()?;
        let header: Header = rmp_serde::from_slice(&frame)?;
        let id = header.id.unwrap_or_default();
        reply = Reply::Ok { id };
        match header.r#type {
            "start" => game = Game::new(rmp_serde::from_slice::<Start>(&frame)?.seed),
            "turn" => reply = game.play(id, &frame)?,
            "end" => log_detail(&frame)?,
            "quit" => return log_detail(&frame),
            _ => {}
        }
    }
}

fn log_detail(frame: &[u8]) -> Result<(), Box<dyn Error>> {
    if let Some(detail) = rmp_serde::from_slice::<Farewell>(frame)?.detail {
        eprintln!("The arena says: {detail}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let endpoint = env::var("DIAM_ENDPOINT").unwrap_or_default();
    if endpoint.is_empty() {
        eprintln!("DIAM_ENDPOINT is not set: the arena starts this bot.");
        eprintln!("In its folder, run: diam-arena check .");
        return ExitCode::from(2);
    }
    if let Err(error) = serve(&endpoint, env::var("DIAM_TOKEN").unwrap_or_default()) {
        eprintln!("Cannot talk to the arena at {endpoint}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
