// The switch between light and dark. Until it is pressed, the page follows the system.

import { put } from "./dom.js";
import { iconButton } from "./parts.js";

const KEY = "diam-arena-theme";

/** A browser may refuse storage to a file or a frame. The choice then lasts as long as the page. @param {string} [theme] */
function remembered(theme) {
  try {
    if (theme) localStorage.setItem(KEY, theme);
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

/** @param {HTMLElement} element */
export function themeSwitch(element) {
  const { dataset } = document.documentElement;
  const earlier = remembered();
  if (earlier) dataset.theme = earlier;

  /** @param {MouseEvent} event */
  function toggle(event) {
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = dark ? "light" : "dark";
    remembered(dataset.theme);
    // After a click, Space belongs to the page again.
    if (event.detail) /** @type {HTMLElement} */ (event.currentTarget).blur();
  }
  put(element, iconButton("theme", "Light or dark", toggle, "theme"));
}
