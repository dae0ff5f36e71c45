// The projector's show: plays rounds game by game, and reveals no result before its game has ended.

import { bracketTree, meetingList } from "./bracket.js";
import { keepKeys, pressKey } from "./controls.js";
import { el, patch, put } from "./dom.js";
import { button, nameOf, wrappable } from "./parts.js";
import { knownOf, playlistOf } from "./playlist.js";
import { viewer } from "./viewer.js";
import { halves } from "./words.js";

/** @import {Item} from "./playlist.js" */
/**
 * @typedef {object} Programme
 * @property {string} title
 * @property {import("./bracket.js").Round[]} rounds In playing order. Their meetings have `games`.
 * @property {import("./commentary.js").Replay[]} replays A game that has none is only counted.
 * @property {boolean} [knockout] Draw the rounds as a bracket.
 * @property {boolean} [open] More games will come, through `update`.
 * @property {string} [finale] Said once all is seen, such as who won.
 * @typedef {object} ShowOptions
 * @property {string} [after] The id of the last game that counts as seen at the start.
 * @property {boolean} [running] Go from game to game unasked, from the start: for a spectator's page.
 * @property {string} [exit] The address of a link that leaves the show.
 * @property {(id: string) => void} [onSeen] Hears that a game has been shown to its end.
 * @property {number} [mostBehind] With more games than this still to show, it counts all but the newest as seen.
 */

const RESULT_MS = 6000;

/** @param {HTMLElement} element @param {Programme} programme @param {ShowOptions} [options] */
export function show(element, programme, { after, running = false, exit, onSeen, mostBehind = Infinity } = {}) {
  let items = playlistOf(programme.rounds);
  const seen = new Set(items.slice(0, items.findIndex(({ id }) => id === after) + 1).map(({ id }) => id));
  const replays = new Map(programme.replays.map((game) => [game.id, game]));
  /** The game on the board. Between meetings there is none. @type {string | undefined} */
  let current;
  /** @type {ReturnType<typeof viewer> | undefined} */
  let replay;
  let wanted = false;
  let timer = 0;

  const [header, score, stage, between] = [el("header"), el("div.scoreboard"), el("div.show-stage"), el("div.between")];
  const node = el(
    "div.show",
    { tabindex: 0, role: "group", "aria-label": "Show", onkeydown: press },
    header,
    score,
    stage,
    between,
  );
  const upcoming = () => items.find(({ id }) => !seen.has(id));
  const itemOf = (/** @type {string | undefined} */ id) => items.find((item) => item.id === id);
  /** @param {Item | undefined} a @param {Item | undefined} b */
  const sameMeeting = (a, b) => a?.round === b?.round && a?.meeting === b?.meeting;

  /** @param {string} id */
  function reveal(id) {
    if (!seen.has(id)) onSeen?.(id);
    seen.add(id);
  }

  /** @param {number} _ @param {boolean} ended */
  function onPly(_, ended) {
    if (ended && current) reveal(current);
    draw();
    wait(ended);
  }

  /** @param {boolean} idle Whether there is nothing to watch. */
  function wait(idle) {
    clearTimeout(timer);
    timer = idle && running && (current || upcoming()) ? setTimeout(() => node.isConnected && next(), RESULT_MS) : 0;
  }

  /** @param {Item | undefined} item */
  function start(item) {
    const game = item && replays.get(item.id);
    current = game?.id;
    wanted = false;
    if (!game) {
      if (item) reveal(item.id);
      if (stage.contains(document.activeElement)) node.focus();
      draw();
      return wait(true);
    }
    if (replay) replay.update(game, game.opening);
    else replay = viewer(stage, game, { ply: game.opening, suspense: true, onPly });
    if (game.opening < game.moves.length) replay.play();
  }

  /** To the end of this game, then to the next game, with the table between meetings. */
  function next() {
    if (current && !seen.has(current)) return replay?.go(Infinity);
    const item = upcoming();
    if (item && (!current || sameMeeting(item, itemOf(current)))) return start(item);
    const asking = !item && programme.open && !current;
    start(undefined);
    wanted = Boolean(asking);
  }

  /** Take the last game back, and play it again. */
  function previous() {
    const item = itemOf([...seen].at(-1));
    if (!item) return;
    seen.delete(item.id);
    if (replays.has(item.id)) return start(item);
    replay?.go(0);
    start(undefined);
  }

  function toggleRunning() {
    running = !running;
    draw();
    wait(!current || seen.has(current));
  }

  function fullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else node.requestFullscreen();
  }

  /** @param {import("./bracket.js").Round[]} known @param {Item} item */
  function scoreboard(known, item) {
    const [first, second] = known[item.round].meetings[item.meeting].sides;
    const named = programme.rounds[item.round].meetings[item.meeting].sides.map((side) => nameOf(side?.name ?? ""));
    return [named[0], el("b", {}, `${halves(first?.points ?? 0)} – ${halves(second?.points ?? 0)}`), named[1]];
  }

  /** @param {import("./bracket.js").Round[]} known */
  function interlude(known) {
    const item = upcoming();
    const last = itemOf([...seen].at(-1));
    if (item) known[item.round].meetings[item.meeting].current = true;
    const round = known[(last ?? item)?.round ?? 0];
    const coming =
      item && programme.rounds[item.round].meetings[item.meeting].sides.map((side) => side?.name).join(" against ");
    const words = coming
      ? `Next: ${coming}`
      : programme.open
        ? "Waiting for the next game"
        : (programme.finale ?? "That was the last game");
    return [
      el("h2", { class: !item && !programme.open && "finale" }, wrappable(words)),
      programme.knockout ? bracketTree({ rounds: known }) : round && [el("h3", {}, round.title), meetingList(round)],
    ];
  }

  function draw() {
    const item = itemOf(current);
    const known = knownOf(programme.rounds, seen);
    stage.hidden = score.hidden = !item;
    between.hidden = Boolean(item);
    patch(
      header,
      el(
        "h1",
        {},
        programme.title,
        item && el("span.quiet", {}, ` · ${known[item.round].title} · game ${item.number}`),
      ),
      el(
        "div.show-buttons",
        {},
        button("Previous", previous, { title: "Page Up" }),
        button(seen.size || item ? "Next" : "Begin", next, { title: "Page Down", class: !running && "primary" }),
        button("Run by itself", toggleRunning, { title: "R", "aria-pressed": `${running}` }),
        document.fullscreenEnabled && button("Full screen", fullScreen, { title: "F" }),
        exit && el("a", { href: exit }, "Leave"),
      ),
    );
    patch(score, item && scoreboard(known, item));
    patch(between, !item && interlude(known));
    if (!item) between.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const watching = current && !seen.has(current);
    pressKey(event, {
      PageDown: next,
      n: next,
      PageUp: previous,
      p: previous,
      f: fullScreen,
      r: toggleRunning,
      " ": watching ? undefined : next,
    });
    if (current) replay?.press(event);
  }

  /** @param {Programme} fresh */
  function update(fresh) {
    const waiting = items.filter(({ id }) => !seen.has(id)).length;
    programme = fresh;
    items = playlistOf(programme.rounds);
    for (const game of programme.replays) replays.set(game.id, game);
    const unseen = items.filter(({ id }) => !seen.has(id));
    if (unseen.length > mostBehind && unseen.length > waiting) {
      for (const { id } of unseen.slice(0, -1)) seen.add(id);
      return start(unseen.at(-1));
    }
    if (!current && wanted && upcoming()) return next();
    draw();
    if (!timer) wait(!current || seen.has(current));
  }

  keepKeys(node);
  put(element, node);
  update(programme);
  return { node, next, press, update };
}
