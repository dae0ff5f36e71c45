// A visitor's game. The server holds it and judges it: this page shows it, and asks again while the bot thinks.

import { moveCaption, sideCards } from "../../components/commentary.js";
import { el, patch, put } from "../../components/dom.js";
import { faultNote } from "../../components/fault.js";
import { boardKey, fullRules, winningRule } from "../../components/key.js";
import { button, printed } from "../../components/parts.js";
import { framesOf, pairInWords, SEAT_COLOURS, SEAT_TEAMS, seatAt } from "../../components/rules.js";
import { picker, pickerKeys } from "./picker.js";

/** @import {Replay} from "../../components/commentary.js" */
/** @import {Frame} from "../../components/rules.js" */
/** @import {Offer} from "./picker.js" */
/**
 * @typedef {object} State
 * @property {number} revision
 * @property {"visitor" | "bot" | "over"} turn
 * @property {number[]} own The visitor's seats.
 * @property {Replay} replay
 * @property {Offer[]} offers
 * @property {number[]} undoable The plies of the moves that can be taken back.
 * @property {string} delay Why the bot is not thinking yet.
 * @property {{headline: string, detail: string, tone: string} | null} result
 * @property {{text: string, ply: number | null, is_awaited: boolean} | null} verdict The solver's.
 */

const QUICKEST_MS = 200;
const SLOWEST_MS = 3000;
const IDLE_MS = 60_000;
const OFFLINE = "The site is not answering. Your game is saved up to the last move that reached it. Trying again.";

/** @param {HTMLElement} element @param {{address: string, token: string, state: State}} data */
function game(element, { address, token, state }) {
  const players = state.replay.seats.length;
  const team = SEAT_TEAMS[players][state.own[0]];
  const board = picker((move) => send({ move, revision: `${state.revision}` }));
  const [status, notes, actions, sides, log] = ["saying", "notes", "actions", "sides", "played"].map((kind) =>
    el(`div.${kind}`),
  );
  status.setAttribute("role", "status");
  /** The visitor's move, while it is on its way. */
  let sent = "";
  let problem = "";
  let [timer, latest, changedAt] = [0, 0, Date.now()];

  /** With no `form`, it only asks for the state. @param {Record<string, string>} [form] */
  async function send(form) {
    const number = ++latest;
    clearTimeout(timer);
    if (form) {
      [sent, problem] = [form.move ?? "", ""];
      draw();
    }
    const [next, refusal] = await fetched(form);
    if (number !== latest) return;
    if (next && next.revision !== state.revision) changedAt = Date.now();
    [state, sent] = [next ?? state, ""];
    problem = refusal || (problem === OFFLINE ? "" : problem);
    draw();
    askLater(!next && (form ? 0 : SLOWEST_MS));
  }

  /** @param {Record<string, string>} [form] @returns {Promise<[State | null, string]>} */
  async function fetched(form) {
    try {
      const answer = await fetch(`${address}/state`, {
        headers: { Accept: "application/json", "X-CSRFToken": token },
        signal: AbortSignal.timeout(20_000),
        ...(form && { method: "POST", body: new URLSearchParams(form) }),
      });
      const body = await answer.json();
      return answer.ok ? [body, ""] : [null, body.detail];
    } catch {
      return [null, OFFLINE];
    }
  }

  /** The longer nothing has changed, the less often it asks. @param {number | false} pause */
  function askLater(pause) {
    const isAwaited = state.turn === "bot" || state.verdict?.is_awaited;
    if (pause === false && !isAwaited && state.turn === "over") return;
    const usual = isAwaited ? Math.min(QUICKEST_MS + (Date.now() - changedAt) / 10, SLOWEST_MS) : IDLE_MS;
    timer = setTimeout(() => document.hidden || send(), pause === false ? usual : pause);
  }

  /** @param {number} ply */
  const takeBack = (ply) => send({ take_back: `${ply}` });

  /** @param {number} seat The one to move. */
  function headline(seat) {
    if (state.result) return el("h2", { class: state.result.tone }, state.result.headline);
    if (state.own.includes(seat)) return el("h2.yours", {}, "Your move");
    const who = SEAT_TEAMS[players][seat] === team ? "Your partner" : el("bdi", {}, state.replay.seats[seat]);
    return el("h2.working", {}, who, state.delay ? " is to move" : " is thinking");
  }

  /** @param {string[]} moves @param {Frame} frame */
  function subtitle(moves, frame) {
    if (state.result) return state.result.detail.replace(/\.$/, frame.diam ? `: ${pairInWords(frame.diam)}.` : ".");
    if (!moves.length) return "Two pieces of one colour, facing each other above level 1, win.";
    const replay = { ...state.replay, times: moves.map(() => null) };
    return moveCaption(replay, moves[moves.length - 1], moves.length - 1, frame)[1];
  }

  function verdictNote() {
    const { verdict, undoable, replay } = state;
    if (!state.result || !replay.moves.length) return null;
    const ply = verdict?.ply ?? -1;
    return el(
      "div.verdict",
      { class: verdict && "note" },
      verdict && el("p", { class: verdict.is_awaited && "working" }, verdict.text),
      el(
        "p.actions",
        {},
        el("a.button", { href: `${address}/review` }, ply < 0 ? "Replay the game" : "Show me"),
        undoable.includes(ply) && button("Try again from there", () => takeBack(ply)),
      ),
    );
  }

  function buttons() {
    const last = state.undoable.at(-1);
    /** @param {string} label @param {number} side */
    const again = (label, side) =>
      el("button", { form: "again", name: "team", value: side, class: side === team && "primary" }, label);
    return [
      state.result && [again("Play again", team), again("Swap sides", 1 - team)],
      button("Take back", () => last !== undefined && !sent && takeBack(last), {
        "data-key": "back",
        "aria-disabled": `${last === undefined}`,
      }),
      !state.result &&
        button("Resign", () => confirm("Resign this game?") && send({ resign: "" }), { "data-key": "resign" }),
    ];
  }

  function draw() {
    const { replay, result, own } = state;
    const moves = sent ? [...replay.moves, sent] : replay.moves;
    const frame = framesOf(moves)[moves.length];
    const seat = seatAt(players, moves.length);
    const colours = own.map((each) => SEAT_COLOURS[players][each]).join("");
    board.show(frame, colours, sent ? [] : state.offers);
    element.classList.toggle("over", Boolean(result));
    patch(status, headline(seat), el("p", {}, subtitle(moves, frame)));
    const told = replay.infos?.findLastIndex(Boolean) ?? -1;
    patch(
      notes,
      problem && el("p.note.bad", { role: "alert", "data-key": "problem" }, problem),
      state.delay && el("p.note.warn", { role: "status", "data-key": "delay" }, state.delay),
      verdictNote(),
      replay.faults.map(faultNote),
      told >= 0 &&
        el(
          "div.told",
          {},
          el("p.quiet.small", {}, `Its info at ply ${told}`),
          printed(`${replay.infos?.[told]}`, "info"),
        ),
    );
    patch(actions, buttons());
    patch(sides, sideCards(replay, frame, result ? null : seat, replay.winner));
    patch(
      log,
      moves.map((move, ply) => [el("code", { class: own.includes(seatAt(players, ply)) && "own" }, move), " "]),
    );
  }

  const guide = el("div.guide", {}, winningRule(), boardKey(), pickerKeys(), fullRules());
  const side = el("div.side", {}, actions, notes, sides, log, guide);
  put(element, el("div.viewer", {}, el("div.play", {}, status, board.node, side)));
  document.addEventListener("visibilitychange", () => document.hidden || sent || send());
  draw();
  askLater(false);
}

const page = /** @type {HTMLElement} */ (document.getElementById("game"));
game(page, JSON.parse(page.dataset.props ?? ""));
