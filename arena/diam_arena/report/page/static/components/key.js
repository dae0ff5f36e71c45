// What someone who has never seen Diam needs beside the board.

import { el } from "./dom.js";

const RULES = [
  [
    "The board",
    "Eight cells, a to h, lie in a ring, and each faces the one across from it. A cell holds a stack of up to four pieces. Stacks are drawn growing outward: level 1 is nearest the centre.",
  ],
  [
    "The sides",
    "One side owns orange (O) and red (R), and moves first. The other owns maroon (M) and black (B). There are four pieces of each colour. With three or four players, partners each place one colour, and win together.",
  ],
  [
    "Placing",
    "On your turn, either put one of your own pieces on top of any stack that has room. O@c places orange on c.",
  ],
  [
    "Shifting",
    "Or move a piece of your side, with all that lies on it, onto a neighbouring stack that has room for them. c2d shifts level 2 of c, and all above it, onto d.",
  ],
  [
    "Winning",
    "A diam wins for the side that owns its colour, whoever moved. If a move makes several, the highest counts.",
  ],
  [
    "Other endings",
    "The game is drawn when a position comes up a third time, or at the move limit. A player with no legal move passes. A bot loses if it crashes, runs out of time or memory, or plays an illegal move.",
  ],
  ["Plies", "A ply is one move by one player. Plies are numbered from 0."],
];

export function winningRule() {
  return el(
    "p.rule",
    {},
    el("b", {}, "A diam wins:"),
    " two pieces of one colour, facing each other across the centre on level 2, 3 or 4. Level 1 does not count.",
  );
}

export function boardKey() {
  const signs = [
    ["moved", "just moved"],
    ["ghost", "moved from here"],
    ["winning", "the diam"],
    ["ground", "level 1"],
  ];
  return el(
    "ul.signs",
    { "aria-label": "Key to the board" },
    signs.map(([kind, text]) => el("li", {}, el(`span.sign.${kind}`), text)),
  );
}

export function fullRules() {
  return el(
    "details.rules",
    {},
    el("summary", {}, "The full rules"),
    el(
      "dl",
      {},
      RULES.map(([term, text]) => [el("dt", {}, term), el("dd", {}, text)]),
    ),
  );
}

/** @param {boolean} marked Whether the game has a solver's marks. */
export function keyboardHelp(marked) {
  const keys = [["← →", "step"], ["Home End", "jump"], ["Space", "play"], ...(marked ? [["M", "next mark"]] : [])];
  return el(
    "p.keys",
    {},
    keys.map(([names, does]) =>
      el(
        "span",
        {},
        names.split(" ").map((key) => [el("kbd", {}, key), " "]),
        does,
      ),
    ),
  );
}
