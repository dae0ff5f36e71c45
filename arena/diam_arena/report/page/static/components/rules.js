// As much of the rules as showing a game needs. The referee has judged the moves, so none is checked here.

import { count } from "./words.js";

/**
 * A piece is its colour and a serial number, such as "O2", so that it can be followed from frame to frame.
 * A cell is a number from 0 for a, and `below` counts the pieces under a place.
 * @typedef {{cell: number, below: number}} Place
 * @typedef {Place & {pieces: string[]}} Pair
 * @typedef {object} Frame
 * @property {string[][]} stacks
 * @property {Record<string, number>} reserve
 * @property {string[]} moved
 * @property {Place} [from] Where a shift began.
 * @property {Pair} [pair] The highest pair of one colour that the move made on facing cells.
 * @property {Pair} [diam] That pair, unless it is on level 1.
 */

export const CELLS = "abcdefgh";
export const HEIGHT = 4;
export const PIECES = 4;
/** @type {Record<string, string>} */
export const COLOURS = { O: "orange", R: "red", M: "maroon", B: "black" };
/** @type {Record<number, string[]>} */
export const SEAT_COLOURS = { 2: ["OR", "MB"], 3: ["OR", "M", "B"], 4: ["O", "R", "M", "B"] };
/** @type {Record<number, number[]>} */
export const SEAT_TEAMS = { 2: [0, 1], 3: [0, 1, 1], 4: [0, 0, 1, 1] };
/** @type {Record<number, number[]>} */
const TURN_ORDER = { 2: [0, 1, 0, 1], 3: [0, 1, 0, 2], 4: [0, 2, 1, 3] };

/** @param {number} players @param {number} ply */
export const seatAt = (players, ply) => TURN_ORDER[players][ply % 4];

/** The distinct names on a team. @param {string[]} seats @param {number} team */
export function sideOf(seats, team) {
  return [...new Set(seats.filter((_, seat) => SEAT_TEAMS[seats.length][seat] === team))];
}

/** A board in the rules' notation, such as "OM/-/R/-/-/-/B/-". @returns {Frame} */
export function frameOf(board = "-/-/-/-/-/-/-/-") {
  const reserve = Object.fromEntries(Object.keys(COLOURS).map((colour) => [colour, PIECES]));
  const stacks = board
    .split("/")
    .map((stack) => [...stack.replace("-", "")].map((colour) => colour + reserve[colour]--));
  return { stacks, reserve, moved: [] };
}

/** @param {Frame} before @param {string} move @returns {Frame} */
export function frameAfter(before, move) {
  /** @type {Frame} */
  const frame = { stacks: before.stacks.map((stack) => [...stack]), reserve: { ...before.reserve }, moved: [] };
  if (move === "pass") return frame;
  if (move[1] === "@") {
    frame.moved = [move[0] + frame.reserve[move[0]]--];
  } else {
    frame.from = { cell: CELLS.indexOf(move[0]), below: Number(move[1]) - 1 };
    frame.moved = frame.stacks[frame.from.cell].splice(frame.from.below);
  }
  const cell = CELLS.indexOf(move[2]);
  const [near, far] = [frame.stacks[cell], frame.stacks[(cell + 4) % 8]];
  near.push(...frame.moved);
  const below = near.findLastIndex((piece, level) => frame.moved.includes(piece) && piece[0] === far[level]?.[0]);
  if (below >= 0) frame.pair = { cell: cell % 4, below, pieces: [near[below], far[below]] };
  if (below > 0) frame.diam = frame.pair;
  return frame;
}

/** The frame before the first move, and after each one. @param {string[]} moves */
export function framesOf(moves) {
  const frames = [frameOf()];
  for (const [ply, move] of moves.entries()) frames.push(frameAfter(frames[ply], move));
  return frames;
}

/** @param {Pair} pair */
export function pairInWords({ cell, below, pieces }) {
  return `${COLOURS[pieces[0][0]]} on level ${below + 1} of ${CELLS[cell]} and ${CELLS[cell + 4]}`;
}

/** @param {string} move @param {Frame} frame The one that the move led to. */
export function moveInWords(move, frame) {
  if (move === "pass") return "had no legal move";
  if (move[1] === "@") return `placed ${COLOURS[move[0]]} on ${move[2]}`;
  return `shifted ${count(frame.moved.length, "piece")} from ${move[0]} to ${move[2]}`;
}
