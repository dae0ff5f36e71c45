// Brings to life each element that a server rendered with `data-component`, and its data as JSON in `data-props`.

import { board } from "./components/board.js";
import { bracket, rounds } from "./components/bracket.js";
import { crosstable } from "./components/crosstable.js";
import { historyChart } from "./components/history.js";
import { linkedViewer } from "./components/linked-viewer.js";
import { ratingChart } from "./components/ratings.js";
import { show } from "./components/show.js";
import { standings } from "./components/standings.js";
import { themeSwitch } from "./components/theme.js";
import { viewer } from "./components/viewer.js";

/** @type {Record<string, (element: HTMLElement, data: any, options: any) => any>} */
const COMPONENTS = {
  board,
  bracket,
  crosstable,
  history: historyChart,
  "linked-viewer": linkedViewer,
  ratings: ratingChart,
  rounds,
  show,
  standings,
  theme: themeSwitch,
  viewer,
};

/** @type {WeakMap<HTMLElement, any>} */
const handles = new WeakMap();

/** What the element's component returned, which has `update(data)`. It is started if need be. @param {HTMLElement} element */
export function mounted(element) {
  if (!handles.has(element)) {
    const { component = "", props = "{}", options = "{}" } = element.dataset;
    element.replaceChildren();
    handles.set(element, COMPONENTS[component](element, JSON.parse(props), JSON.parse(options)));
  }
  return handles.get(element);
}

/** Start the components within `root` that have not started. @param {ParentNode} root */
export function mount(root) {
  for (const element of root.querySelectorAll("[data-component]")) mounted(/** @type {HTMLElement} */ (element));
}

mount(document);
