// What the viewer says beside the board: the seats, the last move, the result and the list of moves.

const ISOLATION = {
  sandbox: "It ran in the sandbox.",
  process: "It ran without the sandbox.",
  attached: "Started by hand: neither sandboxed nor suspended while others think.",
};

const chip = (colour) => el(`span.chip.colour-${colour}`, { title: COLOURS[colour] }, colour);
const attachedBadge = () => el("span.badge.warn", { title: ISOLATION.attached }, "attached");

/** `toMove` and `winner` are null when there is none. */
function seatCards(game, frame, toMove, winner) {
  const players = game.seats.length;
  return game.seats.map((name, seat) =>
    el("div.seat", { "data-seat": seat, "aria-current": seat === toMove && "true" },
      el("div.seat-name", {}, el("bdi", { title: name }, name), game.attached.includes(seat) && attachedBadge()),
      el("div.seat-state", {}, `seat ${seat}`,
        seat === toMove && el("strong", {}, "to move"),
        SEAT_TEAMS[players][seat] === winner && el("strong.won", {}, "won")),
      el("div.reserve", {},
        [...SEAT_COLOURS[players][seat]].map((colour) => el("b", {}, chip(colour), frame.reserve[colour])),
        el("span.quiet", {}, "left"))));
}

function resultInWords(game, diam) {
  const side = (team) => sideOf(game.seats, team);
  const faults = game.faults.map(({ seat, reason }) => `${game.seats[seat]} ${FORFEITS[reason] ?? reasonName(reason)}`);
  if (game.winner === null) {
    if (faults.length) return `Both sides lose: ${faults.join(", and ")}.`;
    return game.reason === "repetition" ? "Drawn: the board came up a third time." : "Drawn at the move limit.";
  }
  const wins = `${side(game.winner).join(" and ")} ${side(game.winner).length > 1 ? "win" : "wins"}`;
  if (faults.length) return `${wins}: ${faults.join(", and ")}.`;
  if (!diam) return `${wins}: ${game.seats[seatAt(game.seats.length, game.moves.length)]} resigned.`;
  const given = (game.moves.length - 1) % 2 !== game.winner ? ", made by the other side's move" : "";
  return `${wins} with a diam${given}: ${diamInWords(diam)}.`;
}

/** The move at `ply`, which led to `frame`. `note` is its time, or where else it came from. */
function moveCaption(game, move, ply, frame, note) {
  return [
    el("code.move-name", {}, move),
    el("span", {}, el("span.quiet", {}, `Ply ${ply} · `), el("bdi", {}, game.seats[seatAt(game.seats.length, ply)]),
      ` ${moveInWords(move, frame)}`, note && el("span.quiet", {}, ` · ${note}`)),
  ];
}

function moveNote(game, ply) {
  if (ply < game.opening) return "opening";
  return game.times[ply] === null ? "" : span(game.times[ply]);
}

/** The command that asks the seat on move at `ply` for that move again, if the page may give one. */
function debugOffer(game, ply) {
  const seat = seatAt(game.seats.length, ply);
  const start = game.debug?.[seat];
  if (!start || ply < game.opening || game.moves[ply] === "pass") return null;
  return el("div.debug", {}, el("p.quiet", {}, `Ask ${game.seats[seat]} for ply ${ply} again, with no clock:`),
    command(`${start} --ply ${ply}`));
}

/** Whether the game ended on a turn that its seat was asked for and did not play. */
function endedOnTurn(game) {
  const seat = seatAt(game.seats.length, game.moves.length);
  return game.reason === "resign" || game.faults.some((fault) => fault.seat === seat && fault.reason !== "no_start");
}

/** One button for each move, with a bar for its time. `choose` gets the ply. */
function moveButtons(game, choose) {
  const slowest = Math.max(...game.times, 1e-6);
  const marked = new Set(game.marks.map((mark) => mark.ply));
  return game.moves.map((move, ply) =>
    el("button.move", {
      type: "button", tabindex: -1, class: ply < game.opening && "book",
      style: `--time: ${(100 * game.times[ply]) / slowest}%`, onclick: () => choose(ply),
    },
    el("span.quiet", {}, ply), el("code", {}, move),
    el("b.flag", {}, marked.has(ply) && "?"),
    el("span.quiet", {}, moveNote(game, ply))));
}
