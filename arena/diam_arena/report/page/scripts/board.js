// The board, with its stacks laid outward from the centre. Facing cells then share a straight lane and a
// level is a circle, so a diam is one colour at both ends of a diameter.

const PIECE = { width: 54, height: 38 };
const radiusAt = (below) => 92 + below * 45;
const RIM = radiusAt(HEIGHT - 1) + 32;

function pointAt(cell, radius) {
  const angle = (cell * Math.PI) / 4;
  return { x: +(radius * Math.sin(angle)).toFixed(1), y: +(-radius * Math.cos(angle)).toFixed(1) };
}

function tile(attributes, margin = 0) {
  const [width, height] = [PIECE.width + 2 * margin, PIECE.height + 2 * margin];
  return svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 10 + margin, ...attributes });
}

const slotAt = (cell, below) => `rotate(${cell * 45}) translate(0 ${-radiusAt(below)})`;

function emptyBoard() {
  const levels = [...Array(HEIGHT).keys()];
  const lane = (cell) =>
    svg("g", { class: "lane" },
      svg("rect", { x: -32, y: 7 - RIM, width: 64, height: 2 * RIM - 14, rx: 15, transform: `rotate(${cell * 45})` }),
      [cell, cell + 4].map((end) => [
        levels.map((below) => tile({ class: "slot", transform: slotAt(end, below) }, -1)),
        svg("text", { class: "cell-name", ...pointAt(end, RIM + 27) }, CELLS[end]),
      ]));
  return [
    svg("circle", { class: "table", r: RIM + 6 }),
    levels.map((below) => svg("circle", { class: "level", r: radiusAt(below) })),
    [0, 1, 2, 3].map(lane),
    [0, 1, 2, 3].map((cell) => svg("path", { class: "axis", d: "M0-64V64", transform: `rotate(${cell * 45})` })),
  ];
}

function levelNames() {
  return [0.5, 4.5].map((between) =>
    [1, 2, 3].map((below) => svg("text", { class: "level-name", ...pointAt(between, radiusAt(below)) }, below + 1)));
}

/** Where the last shift came from: the outlines it left, and an arrow round the rim. */
function shiftTrace({ from, to, moved }) {
  const turn = (from[0] + 1) % 8 === to[0] ? 1 : -1;
  const radius = RIM + 27;
  const [start, end] = [pointAt(from[0] + 0.12 * turn, radius), pointAt(from[0] + 0.85 * turn, radius)];
  const tip = `rotate(${(from[0] + 0.85 * turn) * 45}) translate(0 ${-radius}) scale(${turn} 1)`;
  return [
    moved.map((_, above) => tile({ class: "ghost", transform: slotAt(from[0], from[1] + above) }, -1)),
    svg("path", { class: "arrow", d: `M${start.x} ${start.y}A${radius} ${radius} 0 0 ${+(turn > 0)} ${end.x} ${end.y}` }),
    svg("path", { class: "arrow", d: "M-8-7 1 0-8 7", transform: tip }),
  ];
}

function diamTrace({ cell, below }) {
  const radius = radiusAt(below);
  return [
    svg("circle", { class: "diam-level", r: radius }),
    svg("path", { class: "diam-line", d: `M0 ${-radius}V${radius}`, transform: `rotate(${cell * 45})` }),
    svg("path", { class: "diam-gem", d: "M0-21 16 0 0 21-16 0z" }),
  ];
}

/** Returns the board's `node`, and `show(frame)`, which slides the pieces to their places. */
function createBoard() {
  const pieces = new Map();
  for (const colour of Object.keys(COLOURS)) {
    for (let serial = 1; serial <= PIECES; serial++) {
      const letter = svg("text", {}, colour);
      const node = svg("g", { class: `piece colour-${colour} away` }, tile({ class: "halo" }, 3.5), tile({ class: "body" }), letter);
      pieces.set(colour + serial, { node, letter, angle: 0 });
    }
  }
  const traces = svg("g");
  const edge = RIM + 46;
  const node = svg("svg", { class: "board", role: "img", viewBox: `${-edge} ${-edge} ${2 * edge} ${2 * edge}` },
    emptyBoard(), traces, levelNames(), [...pieces.values()].map((piece) => piece.node));

  function place(piece, cell, below) {
    // The angle may pass 360, so that a shift from h to a takes the short way round.
    piece.angle += ((((cell * 45 - piece.angle) % 360) + 540) % 360) - 180;
    piece.node.style.transform = `rotate(${piece.angle}deg) translate(0, ${-radiusAt(below)}px)`;
    piece.letter.style.transform = `rotate(${-piece.angle}deg)`;
  }

  function show(frame) {
    const placed = new Set(frame.stacks.flat());
    frame.stacks.forEach((stack, cell) => stack.forEach((name, below) => place(pieces.get(name), cell, below)));
    for (const [name, { node: { classList } }] of pieces) {
      classList.toggle("arriving", classList.contains("away") && placed.has(name));
      classList.toggle("away", !placed.has(name));
      classList.toggle("moved", frame.moved.includes(name));
      classList.toggle("winning", Boolean(frame.diam?.pieces.includes(name)));
    }
    put(traces, frame.from && shiftTrace(frame), frame.diam && diamTrace(frame.diam));
    const stacks = frame.stacks.map((stack) => stack.map((name) => name[0]).join("") || "-");
    node.setAttribute("aria-label", `Stacks a to h, bottom first: ${stacks.join("/")}`);
  }

  return { node, show };
}
