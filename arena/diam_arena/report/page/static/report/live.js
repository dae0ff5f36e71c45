// Keeps a live page up to date. A page from disk never runs this, and its policy would forbid the request.

/** @import {Data} from "./league.js" */

const POLL_MS = 1000;

/**
 * Calls `update` with each new state of the league until it ends, and `connected` with whether the server answers.
 * @param {(data: Data) => void} update @param {(answers: boolean) => void} connected
 */
export async function follow(update, connected) {
  let version = "";
  for (;;) {
    const response = await fetch("league.json", { cache: "no-store", headers: { "If-None-Match": version } }).catch(
      () => null,
    );
    const data = response?.status === 200 ? await response.json().catch(() => null) : null;
    if (data) {
      version = response?.headers.get("ETag") ?? "";
      update(data);
      if (data.live !== "playing") return;
    }
    connected(Boolean(data) || response?.status === 304);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
