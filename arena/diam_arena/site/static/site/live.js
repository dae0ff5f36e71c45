// Keeps a page up to date without a reload: it fetches the page again, and changes only what differs.

import { patch } from "../components/dom.js";
import { command } from "../components/parts.js";
import { mount, mounted } from "../mount.js";

const SLOWEST_MS = 30_000;

/** @param {ParentNode} page */
export function offerCopies(page) {
  for (const text of page.querySelectorAll("[data-copy]")) text.replaceWith(command(text.textContent ?? ""));
}

/** @param {ParentNode} page */
const pauseOf = (page) => 1000 * Number(page.querySelector("[data-refresh]")?.getAttribute("data-refresh"));

/** @param {Element} region @param {Element} fresh */
function renew(region, fresh) {
  const components = /** @type {HTMLElement[]} */ ([...region.querySelectorAll("[data-component]")]);
  const before = components.map((each) => each.dataset.props);
  patch(region, [...fresh.childNodes]);
  components.forEach((each, index) => {
    // The component keeps its reader's place, such as the column that they sorted by.
    if (each.dataset.props !== before[index]) mounted(each).update(JSON.parse(each.dataset.props ?? "{}"));
  });
  mount(region);
}

/** Whether the site itself refused, as it does after signing out. @param {Response | null} answer */
const isRefused = (answer) => answer?.type === "opaqueredirect" || [401, 403, 404].includes(answer?.status ?? 0);

/** Say why the page may be out of date, or that it is not. @param {Response | null} answer */
export function showFreshness(answer) {
  document.body.classList.toggle("stale", !answer?.ok);
  document.body.classList.toggle("shut", isRefused(answer));
}

/** The pause before the next try, or NaN if the page has come to rest. @param {Response} answer */
async function refresh(answer) {
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const pause = pauseOf(page);
  offerCopies(page);
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const region = document.querySelector(`[data-live="${fresh.getAttribute("data-live")}"]`);
    if (region) renew(region, fresh);
  }
  return pause;
}

export async function keepFresh() {
  // A fresh stamp between two clicks would make the second a new request.
  let sentAt = -Infinity;
  addEventListener("submit", () => {
    sentAt = performance.now();
  });
  for (let pause = pauseOf(document); pause; ) {
    await new Promise((wake) => setTimeout(wake, pause));
    while (document.hidden) {
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    }
    const request = fetch(location.href, { headers: { "X-Refresh": "1" }, redirect: "manual" });
    const answer = await request.catch(() => null);
    if (performance.now() < sentAt + SLOWEST_MS) continue;
    showFreshness(answer);
    const longer = Math.min(2 * pause, SLOWEST_MS);
    pause = answer?.ok ? await refresh(answer).catch(() => longer) : longer;
  }
}
