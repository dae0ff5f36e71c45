// The board, with its stacks laid outward from the centre. Facing cells then share a straight lane and a
// level is a circle, so a diam is one colour at both ends of a diameter.

import { put, svg } from "./dom.js";
import { CELLS, COLOURS, frameOf, HEIGHT, PIECES } from "./rules.js";

/** @import {Attributes} from "./dom.js" */
/** @import {Frame, Place} from "./rules.js" */

const PIECE = { width: 54, height: 38 };
const LEVELS = [...Array(HEIGHT).keys()];
/** @param {number} below */
const radiusAt = (below) => 92 + below * 45;
const RIM = radiusAt(HEIGHT - 1) + 32;

/** @param {number} cell @param {number} radius */
function pointAt(cell, radius) {
  const angle = (cell * Math.PI) / 4;
  return { x: +(radius * Math.sin(angle)).toFixed(1), y: +(-radius * Math.cos(angle)).toFixed(1) };
}

/** @param {Attributes} attributes */
function tile(attributes, margin = 0) {
  const [width, height] = [PIECE.width + 2 * margin, PIECE.height + 2 * margin];
  return svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 10 + margin, ...attributes });
}

/** @param {Place} place */
const carriedTo = ({ cell, below }) => `rotate(${cell * 45}) translate(0 ${-radiusAt(below)})`;

/** The outline of a piece at a place, for the board's `overlay`. @param {Place} place @param {Attributes} attributes */
export function outlineAt(place, attributes, margin = -1) {
  return tile({ transform: carriedTo(place), ...attributes }, margin);
}

/** A likeness of a piece, for the `overlay`. @param {Place} place @param {string} colour */
export function pieceAt(place, colour) {
  const letter = svg("text", { transform: `rotate(${-place.cell * 45})` }, colour);
  return svg("g", { class: `likeness colour-${colour}`, transform: carriedTo(place) }, tile({ class: "body" }), letter);
}

/** A cell's eighth of the board, over the places from `lowest` to before `end`. @param {number} cell @param {number} lowest @param {number} end */
export function wedge(cell, lowest, end) {
  const [inner, outer] = [lowest ? radiusAt(lowest - 0.5) : 30, radiusAt(end - 0.5)];
  const [a, b, c, d] = [outer, outer, inner, inner].map((radius, corner) => {
    const { x, y } = pointAt(cell + (corner % 3 ? 0.5 : -0.5), radius);
    return `${x} ${y}`;
  });
  return svg("path", { class: "wedge", d: `M${a}A${outer} ${outer} 0 0 1 ${b}L${c}A${inner} ${inner} 0 0 0 ${d}z` });
}

/** @param {number} cell */
function cellGroup(cell) {
  return svg(
    "g",
    { class: "cell", "data-cell": CELLS[cell] },
    svg("rect", {
      class: "lane",
      x: -32,
      y: 7 - RIM,
      width: 64,
      height: RIM - 7,
      rx: 15,
      transform: `rotate(${cell * 45})`,
    }),
    LEVELS.map((below) => outlineAt({ cell, below }, { class: "slot", "data-level": below + 1 })),
    svg("text", { class: "cell-name", ...pointAt(cell, RIM + 27) }, CELLS[cell]),
  );
}

function markings() {
  return svg(
    "g",
    { class: "markings" },
    svg("circle", { class: "ground", r: radiusAt(0.5) }),
    [0, 1, 2, 3].map((cell) => svg("path", { class: "axis", d: "M0-64V64", transform: `rotate(${cell * 45})` })),
    [0.5, 4.5].map((between) =>
      LEVELS.map((below) =>
        svg("text", { class: "level-name", ...pointAt(between, radiusAt(below) + (below ? 0 : 8)) }, below + 1),
      ),
    ),
  );
}

/** Where the last shift came from: the outlines it left, and an arrow round the rim. @param {Frame} frame @param {Place} from */
function shiftTrace({ stacks, moved }, { cell, below }) {
  const turn = stacks[(cell + 1) % 8].includes(moved[0]) ? 1 : -1;
  const radius = RIM + 27;
  const [start, end] = [pointAt(cell + 0.12 * turn, radius), pointAt(cell + 0.85 * turn, radius)];
  const tip = `rotate(${(cell + 0.85 * turn) * 45}) translate(0 ${-radius}) scale(${turn} 1)`;
  return [
    moved.map((_, above) => outlineAt({ cell, below: below + above }, { class: "ghost" })),
    svg("path", {
      class: "arrow",
      d: `M${start.x} ${start.y}A${radius} ${radius} 0 0 ${+(turn > 0)} ${end.x} ${end.y}`,
    }),
    svg("path", { class: "arrow", d: "M-8-7 1 0-8 7", transform: tip }),
  ];
}

/** @param {Place} diam */
function diamTrace({ cell, below }) {
  const radius = radiusAt(below);
  return [
    svg("circle", { class: "diam-level", r: radius }),
    svg("path", { class: "diam-line", d: `M0 ${-radius}V${radius}`, transform: `rotate(${cell * 45})` }),
    svg("path", { class: "diam-gem", d: "M0-21 16 0 0 21-16 0z" }),
  ];
}

/** @param {string} colour @param {number} serial */
function createPiece(colour, serial) {
  const letter = svg("text", {}, colour);
  const node = svg(
    "g",
    { class: `piece colour-${colour} away` },
    tile({ class: "glow" }, 6),
    tile({ class: "ring" }, 8),
    tile({ class: "halo" }, 3.5),
    tile({ class: "body" }),
    letter,
  );
  return { name: colour + serial, node, letter, angle: 0 };
}

/** @param {ReturnType<typeof createPiece>} piece @param {Frame} frame */
function movePiece(piece, { stacks, moved, diam }) {
  const cell = stacks.findIndex((stack) => stack.includes(piece.name));
  const { classList, style } = piece.node;
  classList.toggle("arriving", classList.contains("away") && cell >= 0);
  classList.toggle("away", cell < 0);
  classList.toggle("moved", moved.includes(piece.name));
  classList.toggle("winning", Boolean(diam?.pieces.includes(piece.name)));
  if (cell < 0) return;
  // The angle may pass 360, so that a shift from h to a takes the short way round.
  piece.angle += ((((cell * 45 - piece.angle) % 360) + 540) % 360) - 180;
  style.transform = `rotate(${piece.angle}deg) translate(0, ${-radiusAt(stacks[cell].indexOf(piece.name))}px)`;
  piece.letter.style.transform = `rotate(${-piece.angle}deg)`;
}

/**
 * A board that shows `position`, such as "OM/-/R/-/-/-/B/-". `show(frame)` slides the pieces to their places.
 *
 * It takes no input itself. For play, `overlay` is an empty layer on top.
 * @param {HTMLElement} element @param {{position?: string}} [data]
 */
export function board(element, { position } = {}) {
  const pieces = Object.keys(COLOURS).flatMap((colour) =>
    Array.from({ length: PIECES }, (_, index) => createPiece(colour, index + 1)),
  );
  const cells = [...CELLS].map((_, cell) => cellGroup(cell));
  const [traces, overlay] = [svg("g", { class: "markings" }), svg("g")];
  const edge = RIM + 46;
  const node = svg(
    "svg",
    { class: "board", role: "img", viewBox: `${-edge} ${-edge} ${2 * edge} ${2 * edge}` },
    svg("circle", { class: "table", r: RIM + 6 }),
    LEVELS.slice(1).map((below) => svg("circle", { class: "level", r: radiusAt(below) })),
    cells,
    markings(),
    traces,
    pieces.map((piece) => piece.node),
    overlay,
  );

  /** @param {Frame} frame */
  function show(frame) {
    for (const piece of pieces) movePiece(piece, frame);
    put(traces, frame.from && shiftTrace(frame, frame.from), frame.diam && diamTrace(frame.diam));
    const stacks = frame.stacks.map((stack) => stack.map((name) => name[0]).join("") || "-");
    node.setAttribute("aria-label", `Stacks a to h, bottom first: ${stacks.join("/")}`);
  }

  show(frameOf(position));
  put(element, node);
  return { node, cells, overlay, show };
}
