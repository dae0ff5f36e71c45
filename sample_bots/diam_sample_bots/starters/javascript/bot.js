// Talks to the arena, in protocol 1. Your own code goes in strategy.js.

import { inspect } from "node:util";
import { decode, encode } from "@msgpack/msgpack";
import { Request } from "zeromq";
import { choose } from "./strategy.js";
import { newGame, Turn } from "./turn.js";

const PROTOCOL = 1;
const MAX_INFO_BYTES = 1000;
const BY_HAND = `This is a Diam bot: the arena starts it and asks it for moves. In its folder, try:

  diam-arena check .
  diam-arena league . greedy`;

/** Plays until the arena says quit, and returns the exit status. */
async function converse(socket) {
  const token = process.env.DIAM_TOKEN ?? "";
  let reply = { type: "hello", protocol: PROTOCOL, token };
  let game = newGame(0);
  while (true) {
    await socket.send(encode(reply));
    // zeromq.js itself resumes a wait that SIGSTOP and SIGCONT interrupt.
    const [frame] = await socket.receive();
    const request = decode(frame);
    const { type, id, detail } = request;
    if ((type === "end" || type === "quit") && detail) {
      console.error(`The arena says: ${detail}`);
    }
    if (type === "quit") return detail ? 1 : 0;
    if (type === "start") game = newGame(request.seed);
    reply =
      type === "turn"
        ? { id, ...(await answer(new Turn(request, game))) }
        : { id, type: "ok" };
  }
}

async function answer(turn) {
  const move = await choose(turn);
  if (typeof move !== "string") {
    throw new TypeError(
      `choose() returned ${inspect(move)}, not one of turn.legalMoves`,
    );
  }
  if (move === "resign") return { type: "resign" };
  return { type: "move", move, info: infoText(turn.info) };
}

/** Any value as short, valid UTF-8, so that no `info` can lose a game. */
function infoText(info) {
  if (info === null || info === undefined) return null;
  const text = typeof info === "string" ? info : inspect(info);
  return Buffer.from(text).toString("utf8", 0, MAX_INFO_BYTES);
}

const endpoint = process.env.DIAM_ENDPOINT;
if (!endpoint) {
  console.error(BY_HAND);
  process.exit(1);
}
const socket = new Request({ linger: 0 });
socket.connect(endpoint);
// Timers that a strategy left running must not keep a finished bot alive.
process.exit(await converse(socket));
