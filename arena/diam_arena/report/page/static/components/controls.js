// The buttons, the slider and the keys that step through a line of moves.

import { el, patch } from "./dom.js";
import { iconButton } from "./parts.js";

/** @typedef {{step: (by: number) => void, jump: (ply: number) => void, toggle: () => void}} Actions */

/** Without `withLength`, nothing tells how long the game is. @param {Actions} actions @param {boolean} withLength */
export function controls({ step, jump, toggle }, withLength) {
  const buttons = el("div.buttons");
  const counter = el("span.counter");
  const slider = /** @type {HTMLInputElement} */ (
    el("input", { type: "range", "aria-label": "Move", oninput: () => jump(slider.valueAsNumber) })
  );

  /** @param {number} ply @param {number} first @param {number} last @param {boolean} playing */
  function show(ply, first, last, playing) {
    patch(
      buttons,
      iconButton("first", "Start", () => jump(0)),
      iconButton("back", "Back", () => step(-1)),
      iconButton(playing ? "pause" : "play", playing ? "Pause" : "Play", toggle, "primary"),
      iconButton("forward", "Forward", () => step(1)),
      iconButton("last", "End", () => jump(Infinity)),
    );
    if (!withLength) return;
    // A move has one number everywhere: that of the caption, the list and `debug --ply`.
    const words = ply ? `Ply ${ply - 1} / ${last - 1}` : "Start";
    Object.assign(slider, { min: first, max: last, value: ply, ariaValueText: words });
    patch(counter, words);
  }
  return { node: el("div.controls", {}, buttons, withLength && el("div.scrubber", {}, slider, counter)), show };
}

/** Do what `actions` has for the event's key, unless the key belongs to what has the focus. @param {KeyboardEvent} event @param {Record<string, (() => void) | undefined>} actions */
export function pressKey(event, actions) {
  const target = /** @type {Element} */ (event.target);
  if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
  if (target.matches("input:not([type=range]), textarea, select, pre, .log, .scroll")) return;
  if (event.key === " " && target.matches("button, summary")) return;
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

/** After a click on a button inside `node`, give it the focus back, or Space would press that button again. @param {HTMLElement} node */
export function keepKeys(node) {
  node.addEventListener(
    "click",
    ({ detail, target }) => {
      if (detail && /** @type {Element} */ (target).closest("button, summary")) node.focus({ preventScroll: true });
    },
    { capture: true },
  );
}
