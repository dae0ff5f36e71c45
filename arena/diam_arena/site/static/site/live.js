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

/** The pause before the next try, or NaN if the page has come to rest. */
async function refresh() {
  const answer = await fetch(location.href, { headers: { "X-Refresh": "1" }, redirect: "manual" });
  if (!answer.ok) throw new Error(`The site answered ${answer.status}`);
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
  for (let pause = pauseOf(document); pause; ) {
    await new Promise((wake) => setTimeout(wake, pause));
    while (document.hidden) {
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    }
    try {
      pause = await refresh();
      document.body.classList.remove("stale");
    } catch {
      pause = Math.min(2 * pause, SLOWEST_MS);
      document.body.classList.add("stale");
    }
  }
}
