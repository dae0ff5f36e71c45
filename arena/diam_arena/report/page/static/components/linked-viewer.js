// A viewer that is the page's subject: it takes the page's keys, and keeps its ply in the address.

import { viewer } from "./viewer.js";

/** @import {Replay} from "./commentary.js" */

// Browsers refuse a flood of changes to the address, and a held key would make one.
const SETTLE_MS = 150;

/**
 * It opens at the address's `#ply=N`, or else at `ply`. It listens to the page until `signal` aborts.
 * @param {HTMLElement} element @param {Replay} game @param {{ply?: number, signal?: AbortSignal}} [options]
 */
export function linkedViewer(element, game, { ply = game.opening, signal } = {}) {
  let pending = 0;

  function wanted() {
    const given = new URLSearchParams(location.hash.slice(1)).get("ply") ?? "";
    return /^\d+$/.test(given) ? Number(given) : ply;
  }

  /** @param {number} shown */
  function onPly(shown) {
    clearTimeout(pending);
    const before = location.hash;
    const after = `#${new URLSearchParams({ game: game.id, ply: `${shown}` })}`;
    pending = setTimeout(
      () => element.isConnected && location.hash === before && history.replaceState(history.state, "", after),
      SETTLE_MS,
    );
  }

  const replay = viewer(element, game, { ply: wanted(), onPly });
  addEventListener("keydown", replay.press, { signal });
  addEventListener("hashchange", () => replay.go(wanted()), { signal });
  return replay;
}
