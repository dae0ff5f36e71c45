// The replay viewer. Its `ply` is the position's: the number of moves played so far.

import { board } from "./board.js";
import { debugOffer, markWords, moveButtons, moveCaption, resultNote, sideCards } from "./commentary.js";
import { controls, keepKeys, pressKey } from "./controls.js";
import { el, patch, put } from "./dom.js";
import { boardKey, fullRules, keyboardHelp, winningRule } from "./key.js";
import { button, printed } from "./parts.js";
import { framesOf, pairInWords, seatAt } from "./rules.js";
import { clamp, count } from "./words.js";

/** @import {Mark, Replay, Variation} from "./commentary.js" */
/** @import {Frame} from "./rules.js" */
/**
 * @typedef {object} ViewerOptions
 * @property {number} [ply] Where it opens: by default after the move that lost, or the first mark, or at the end.
 * @property {boolean} [brief] Leave out the list of moves, the marks and all that is private.
 * @property {boolean} [suspense] Leave out what would tell how long the game is, too.
 * @property {(ply: number, ended: boolean) => void} [onPly] Hears of each step in the game, but not in a solver's line.
 */

const STEP_MS = 800;

/** @param {string[]} moves @param {number} first The ply at which the line leaves the game. */
const lineOf = (moves, first) => ({ moves, first, frames: framesOf(moves) });

/** @param {Replay} game */
function plyOfInterest({ marks, moves }) {
  const mark = marks.find((each) => each.decisive) ?? marks[0];
  return mark ? mark.ply + 1 : moves.length;
}

/** @param {HTMLElement} element @param {Replay} game @param {ViewerOptions} [options] */
export function viewer(element, game, { ply: opensAt, suspense = false, brief = suspense, onPly } = {}) {
  let gameLine = lineOf([], 0);
  let line = gameLine;
  let ply = 0;
  let timer = 0;

  const [sides, holder, caption, notes, marks, guide] = ["sides", "holder", "caption", "notes", "marks", "guide"].map(
    (kind) => el(`div.${kind}`),
  );
  const list = el("div.moves", { role: "group", "aria-label": "Moves", tabindex: 0 });
  const drawn = board(holder);
  const bar = controls({ step: (by) => jump(ply + by), jump, toggle }, !suspense);
  const stage = el("div.stage", {}, holder, bar.node);
  const node = el(
    "div.viewer",
    { tabindex: 0, role: "group", "aria-label": "Replay", class: brief && "brief", onkeydown: press },
    el(
      "div.viewer-layout",
      {},
      stage,
      el(
        "div.side",
        {},
        el("div.now", { "aria-live": brief ? "off" : "polite" }, caption, notes),
        sides,
        guide,
        !brief && [list, marks],
      ),
    ),
  );

  /** @param {Mark} mark */
  function markNote(mark) {
    return el(
      "div.note.warn",
      {},
      el("p", {}, markWords(game, mark)),
      mark.lines.map((variation) => button(variation.label, () => explore(mark, variation))),
    );
  }

  /** @param {Frame} frame */
  function gameNotes(frame) {
    const over = ply === game.moves.length;
    if (brief) return over && resultNote(game, frame, true);
    const info = game.infos?.[ply - 1];
    return [
      over && resultNote(game, frame, false),
      info && printed(info, "info"),
      game.marks.filter((mark) => mark.ply === ply - 1).map(markNote),
      (over && debugOffer(game, game.losing_ply)) || debugOffer(game, ply - 1),
    ];
  }

  /** @param {Frame} frame */
  function variationNote({ diam }) {
    const moves = line.moves
      .slice(line.first)
      .map((move, step) => [el(line.first + step === ply - 1 ? "mark" : "span", {}, el("code", {}, move)), " "]);
    return el(
      "div.note.warn",
      { "data-key": "line" },
      el("p", {}, "The solver's line, not the game: ", moves),
      diam && el("p", {}, `A diam: ${pairInWords(diam)}.`),
      button("Back to the game", leave),
    );
  }

  /** @param {Frame} frame */
  function captionOf(frame) {
    const book = game.opening ? ` The first ${count(game.opening, "ply", "plies")} came from the opening book.` : "";
    if (!ply) return el("span.quiet", {}, `The empty board.${book}`);
    const imagined =
      line.moves.slice(0, ply).join() !== game.moves.slice(0, ply).join() ||
      (line !== gameLine && ply > line.first + 1);
    return moveCaption(game, line.moves[ply - 1], ply - 1, frame, imagined);
  }

  /** @param {number} wanted */
  function show(wanted) {
    ply = clamp(wanted, line.first, line.moves.length);
    const frame = line.frames[ply];
    const inGame = line === gameLine;
    const over = inGame ? ply === game.moves.length : Boolean(frame.diam);
    const hadFocus = node.contains(document.activeElement);
    if (ply === line.moves.length) stop();
    drawn.show(frame);
    bar.show(ply, line.first, line.moves.length, timer > 0);
    node.classList.toggle("exploring", !inGame);
    patch(
      sides,
      sideCards(game, frame, over ? null : seatAt(game.seats.length, ply), over && inGame ? game.winner : null),
    );
    patch(caption, captionOf(frame));
    patch(notes, inGame ? gameNotes(frame) : variationNote(frame));
    // A pressed button may have gone, and the keys must keep working.
    if (hadFocus && !node.contains(document.activeElement)) node.focus({ preventScroll: true });
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!inGame) return;
    list.children[ply - 1]?.setAttribute("aria-current", "true");
    scrollList();
    onPly?.(ply, over);
  }

  /** By as little as brings the move into view. */
  function scrollList() {
    const current = list.children[Math.max(ply - 1, 0)];
    if (!(current instanceof HTMLElement)) return;
    list.scrollTop = clamp(
      list.scrollTop,
      current.offsetTop + current.offsetHeight - list.clientHeight,
      current.offsetTop,
    );
  }

  /** The move stays under the pointer, whatever grows above the list. @param {number} chosen @param {MouseEvent} event */
  function chooseMove(chosen, event) {
    const top = () => /** @type {Element} */ (event.currentTarget).getBoundingClientRect().top;
    const [before, { scrollTop }] = [top(), list];
    go(chosen + 1);
    list.scrollTop = scrollTop;
    scrollBy(0, top() - before);
  }

  /** @param {Mark | undefined} mark */
  function chooseMark(mark) {
    if (!mark) return;
    go(mark.ply + 1);
    stage.scrollIntoView({ block: "nearest" });
  }

  function stop() {
    clearInterval(timer);
    timer = 0;
  }

  function play() {
    stop();
    if (ply === line.moves.length) ply = 0;
    timer = setInterval(() => (node.isConnected ? show(ply + 1) : jump(ply)), STEP_MS);
    show(ply);
  }

  function toggle() {
    if (timer) jump(ply);
    else play();
  }

  /** @param {number} wanted */
  function jump(wanted) {
    stop();
    show(wanted);
  }

  /** @param {number} wanted */
  function go(wanted) {
    line = gameLine;
    jump(wanted);
  }

  /** @param {Mark} mark @param {Variation} variation */
  function explore(mark, variation) {
    line = lineOf([...game.moves.slice(0, mark.ply), ...variation.moves], mark.ply);
    jump(mark.ply + 1);
    stage.scrollIntoView({ block: "nearest" });
  }

  function leave() {
    if (line !== gameLine) go(line.first + 1);
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const marked = brief ? [] : game.marks;
    const here = line === gameLine ? ply - 1 : line.first;
    const toMark = () =>
      chooseMark(
        event.shiftKey
          ? (marked.findLast((mark) => mark.ply < here) ?? marked.at(-1))
          : (marked.find((mark) => mark.ply > here) ?? marked[0]),
      );
    pressKey(event, {
      ArrowLeft: () => jump(ply - 1),
      ArrowRight: () => jump(ply + 1),
      Home: () => jump(0),
      End: () => jump(Infinity),
      Escape: line === gameLine ? undefined : leave,
      " ": toggle,
      m: toMark,
      M: toMark,
    });
  }

  /** Show another game with the same controls, so that the focus stays. @param {Replay} next */
  function update(next, at = plyOfInterest(next)) {
    game = next;
    gameLine = lineOf(game.moves, 0);
    patch(guide, winningRule(), boardKey(), !brief && keyboardHelp(game.marks.length > 0), !suspense && fullRules());
    if (!brief) {
      put(list, moveButtons(game, chooseMove));
      put(
        marks,
        game.marks.map((mark) =>
          button(el("span", {}, markWords(game, mark)), () => chooseMark(mark), {
            class: mark.decisive ? "mark decisive" : "mark",
          }),
        ),
        game.analysis && el("p.quiet", {}, game.marks.length ? "" : "The solver marks no move. ", game.analysis),
      );
    }
    go(at);
  }

  keepKeys(node);
  put(element, node);
  update(game, opensAt);
  // The list has no height until it is on show, which inside a closed <details> may be much later.
  new ResizeObserver(scrollList).observe(list);
  return { node, go, play, press, update };
}
