// A final's show. The organiser's page reveals each game as it ends, and spectators' pages follow.

import { show } from "../components/show.js";
import { showFreshness } from "./live.js";

const FOLLOW_MS = 2000;

const element = /** @type {HTMLElement} */ (document.getElementById("final"));
const { address } = element.dataset;
/** @type {{mode: string, after?: string, programme: import("../components/show.js").Programme & {edition: string}}} */
const { mode, after, programme } = JSON.parse(document.getElementById("options")?.textContent ?? "");

/** Tries until the site answers, and shows meanwhile that it does not. @param {string} url @param {RequestInit} [request] */
async function ask(url, request) {
  for (;;) {
    const answer = await fetch(url, { ...request, redirect: "manual" }).catch(() => null);
    // The final was struck out, or is being played again.
    if (answer?.status === 409) location.reload();
    showFreshness(answer);
    if (answer?.ok) return answer;
    await pause();
  }
}

const pause = () => new Promise((wake) => setTimeout(wake, FOLLOW_MS));

/** @param {string} game */
function reveal(game) {
  const body = new FormData(/** @type {HTMLFormElement} */ (document.getElementById("reveal")));
  body.set("game", game);
  ask(`${address}/reveal`, { method: "POST", body, headers: { Accept: "application/json" } });
}

const title = mode === "rehearse" ? `Rehearsal: ${programme.title}` : programme.title;
const playing = show(
  element,
  { ...programme, title },
  { after, running: mode === "follow", mostBehind: 3, exit: address, onSeen: mode === "lead" ? reveal : undefined },
);
addEventListener("keydown", playing.press);

for (let now = programme; now.open; ) {
  await pause();
  const answer = await ask(`${address}/programme?edition=${now.edition}`);
  if (answer.status === 204) continue;
  // An organiser came before it was played, and needs all of it.
  if (mode !== "follow") location.reload();
  now = await answer.json();
  playing.update(now);
}
