// A board on which a person picks one of the moves that the server offers, by mouse, touch or keyboard.
// Each thing that can be done is a button in the shape of a wedge, as large as the board allows.

import { board, outlineAt, pieceAt, wedge } from "../../components/board.js";
import { pressKey } from "../../components/controls.js";
import { el, patch, svg } from "../../components/dom.js";
import { button } from "../../components/parts.js";
import { CELLS, COLOURS, frameOf, HEIGHT } from "../../components/rules.js";
import { count } from "../../components/words.js";

/** @import {Attributes, Child} from "../../components/dom.js" */
/** @import {Frame, Place} from "../../components/rules.js" */
/** @typedef {{move: string, pieces: string, to: Place, from?: Place}} Offer As `offered_moves` writes it. */

/** @param {Place | undefined} one @param {Place | undefined} other */
const same = (one, other) => Boolean(one && other && one.cell === other.cell && one.below === other.below);

/** @param {Offer} offer */
const load = ({ pieces }) =>
  COLOURS[pieces[0]] + (pieces.length > 1 ? ` with ${count(pieces.length - 1, "piece")} on top` : "");

/** A shape for each piece of a stack that begins at a place. @param {Place} place @param {string} pieces @param {(place: Place, colour: string) => Child} draw */
const stackAt = ({ cell, below }, pieces, draw) =>
  [...pieces].map((colour, above) => draw({ cell, below: below + above }, colour));

export function pickerKeys() {
  const keys = [
    ["a–h ← →", "choose"],
    ["Enter", "do it"],
    ["1 2", "colour"],
    ["Esc", "put down"],
  ];
  /** @param {string} names */
  const caps = (names) => names.split(" ").map((key) => [el("kbd", {}, key), " "]);
  return el(
    "p.keys",
    {},
    keys.map(([names, does]) => el("span", {}, caps(names), does)),
  );
}

/** @param {(move: string) => void} choose */
export function picker(choose) {
  const [holder, tray, tip] = [el("div.holder"), el("div.tray"), el("p.tip", { "aria-live": "polite" })];
  const drawn = board(holder);
  drawn.node.setAttribute("role", "group");
  const node = el("div.picker", { tabindex: -1 }, holder, el("div.hand", {}, tray, tip));

  let frame = frameOf();
  /** @type {Offer[]} */
  let offers = [];
  let [colours, colour] = ["", ""];
  /** @type {Offer | undefined} A shift of the stack that is in hand. */
  let held;
  let isDragging = false;
  /** @type {number | undefined} Where the keyboard was, when it made the last move. */
  let keyboardAt;

  /** @param {string} wanted */
  const canPlace = (wanted) => offers.some((offer) => !offer.from && offer.pieces === wanted);
  const targets = () => /** @type {SVGElement[]} */ ([...drawn.overlay.querySelectorAll(".target")]);

  /** @param {Offer | undefined} offer @param {string} [wanted] */
  function take(offer, wanted = colour) {
    [held, colour] = [offer, canPlace(wanted) ? wanted : colour];
    draw();
  }

  /** @param {Offer} offer */
  function play(offer) {
    keyboardAt = drawn.overlay.querySelector(":focus-visible") ? offer.to.cell : undefined;
    if (node.contains(document.activeElement)) node.focus({ preventScroll: true });
    choose(offer.move);
  }

  /** @param {number} cell @param {string} label @param {() => void} act @param {Attributes} more @param {Child[]} shapes */
  function target(cell, label, act, more, ...shapes) {
    const onkeydown = (/** @type {KeyboardEvent} */ event) => pressKey(event, { Enter: act, " ": act });
    const common = { role: "button", tabindex: 0, "aria-label": label, "data-at": cell, onclick: act, onkeydown };
    return svg("g", { ...common, ...more }, shapes);
  }

  /** @param {Offer} offer @param {number} lowest The lowest level that its button covers. */
  function landing(offer, lowest) {
    const { cell } = offer.to;
    return target(
      cell,
      offer.from ? `Shift to ${CELLS[cell]}` : `Place ${COLOURS[colour]} on ${CELLS[cell]}`,
      () => play(offer),
      {
        class: `target landing${offer.from ? " shift" : ""}`,
        "data-key": offer.from ? offer.move : cell,
        onpointerup: () => isDragging && play(offer),
      },
      wedge(cell, lowest, HEIGHT + 1),
      stackAt(offer.to, offer.pieces, pieceAt),
      stackAt(offer.to, offer.pieces, (place) => outlineAt(place, { class: "spot" })),
    );
  }

  /** @param {Offer} offer @param {number} lowest @param {number} end Its button covers the levels from `lowest` to before this. */
  function handle(offer, lowest, end) {
    const from = /** @type {Place} */ (offer.from);
    const isHeld = same(from, held?.from);
    return target(
      from.cell,
      `Pick up ${load(offer)}, from level ${from.below + 1} of ${CELLS[from.cell]}`,
      () => take(isHeld ? undefined : offer),
      {
        class: "target handle",
        "data-key": offer.move.slice(0, 2),
        "aria-pressed": `${isHeld}`,
        ...dragging(() => take(offer)),
      },
      wedge(from.cell, lowest, end),
      stackAt(from, offer.pieces, (place) => outlineAt(place, { class: "lifted" }, 4)),
      outlineAt(from, { class: "grip" }, -5),
    );
  }

  /** A mouse that is pressed here, and then leaves, carries the piece. @param {() => void} begin */
  function dragging(begin) {
    /** @param {PointerEvent} event */
    function onpointerleave(event) {
      if (event.pointerType !== "mouse" || !event.buttons || pressed !== event.currentTarget || isDragging) return;
      isDragging = true;
      begin();
    }
    return { onpointerleave };
  }

  /** @param {number} cell */
  function targetsOn(cell) {
    const here = offers.filter((offer) => offer.to.cell === cell);
    const shift = here.find((offer) => same(offer.from, held?.from));
    if (shift) return landing(shift, 0);
    const placing = !held && here.find((offer) => !offer.from && offer.pieces === colour);
    const byLevel = Map.groupBy(offers, ({ from }) => (from?.cell === cell ? from.below : -1));
    const levels = [...byLevel.keys()].filter((below) => below >= 0).sort();
    const top = placing ? placing.to.below : HEIGHT + 1;
    return [
      placing && landing(placing, levels.length ? top : 0),
      levels.map((below, nth) =>
        handle(/** @type {Offer[]} */ (byLevel.get(below))[0], nth && below, levels[nth + 1] ?? top),
      ),
    ];
  }

  function tipText() {
    if (held) return `Shift ${load(held)}. Choose it again to put it down.`;
    const canShift = offers.some((offer) => offer.from);
    if (!canPlace(colour)) return canShift ? "Nothing is left to place. Choose one of your pieces to shift." : "";
    return `Choose a cell for ${COLOURS[colour]}${canShift ? ", or one of your pieces to shift" : ""}.`;
  }

  function draw() {
    patch(
      drawn.overlay,
      [...CELLS].map((_, cell) => targetsOn(cell)),
    );
    patch(
      tray,
      [...colours].map((each) =>
        button(
          [el("b", {}, COLOURS[each]), el("span", {}, `${frame.reserve[each]} left`)],
          () => take(undefined, each),
          {
            class: `colour-${each}`,
            "aria-pressed": `${!held && each === colour && canPlace(each)}`,
            "aria-disabled": `${!canPlace(each)}`,
            ...dragging(() => take(undefined, each)),
          },
        ),
      ),
    );
    patch(tip, tipText());
  }

  /** @param {number} by */
  function step(by) {
    const all = targets();
    const at = all.indexOf(/** @type {SVGElement} */ (document.activeElement));
    all.at(at < 0 ? 0 : (at + by) % all.length)?.focus();
  }

  /** Again and again, it goes through all that can be done on that cell. @param {number} cell */
  function focusCell(cell) {
    const there = targets().filter((each) => each.dataset.at === `${cell}`);
    there[(there.indexOf(/** @type {SVGElement} */ (document.activeElement)) + 1) % there.length]?.focus();
  }

  /** @type {EventTarget | null | undefined} */
  let pressed;
  node.addEventListener("pointerdown", (event) => {
    pressed = /** @type {Element} */ (event.target).closest(".target, button");
  });
  addEventListener("pointerup", () => {
    [pressed, isDragging] = [null, false];
  });
  // A press on a cell that offers nothing puts the stack down.
  drawn.node.addEventListener("click", (event) => {
    if (/** @type {Element} */ (event.target).closest(".cell, .table")) take(undefined);
  });
  addEventListener("keydown", (event) =>
    pressKey(event, {
      ...Object.fromEntries([...CELLS].map((name, cell) => [name, () => focusCell(cell)])),
      ...Object.fromEntries([...colours].map((each, nth) => [nth + 1, () => take(undefined, each)])),
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Escape: () => take(undefined),
    }),
  );

  /** With no `next` offers, the board only shows. @param {Frame} shown @param {string} own The colours in the tray. @param {Offer[]} next */
  function show(shown, own, next = []) {
    const movesOf = (/** @type {Offer[]} */ each) => each.map(({ move }) => move).join();
    if (movesOf(next) !== movesOf(offers)) held = undefined;
    [frame, colours, offers] = [shown, own, next];
    if (!canPlace(colour)) colour = [...own].find(canPlace) ?? colour;
    drawn.show(frame);
    draw();
    if (offers.length && keyboardAt !== undefined && document.activeElement === node) focusCell(keyboardAt);
  }

  return { node, show };
}
