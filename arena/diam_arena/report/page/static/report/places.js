// Keeps the reader's place in each entry of the browser's history, so that Back returns to it.

/** @typedef {{y: number, boxes: number[][], open: boolean[], focused: number}} Place */

const FOCUSABLE = "a, button, select, summary, [tabindex]";

/** The name of the history's current entry. A new one gets its name here. @returns {string} */
function entryName() {
  if (!history.state?.entry) history.replaceState({ entry: `${Date.now()} ${Math.random()}` }, "");
  return history.state.entry;
}

/**
 * Call `leave` before the view in `main` is replaced, and `arrive` afterwards.
 * @param {HTMLElement} main
 */
export function keepPlaces(main) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  let entry = entryName();
  const boxes = () => [...main.querySelectorAll(".scroll")];
  const folds = () => [...main.querySelectorAll("details")];
  const focusable = () => /** @type {HTMLElement[]} */ ([...main.querySelectorAll(FOCUSABLE)]);

  function leave() {
    places.set(entry, {
      y: scrollY,
      boxes: boxes().map((box) => [box.scrollLeft, box.scrollTop]),
      open: folds().map((fold) => fold.open),
      focused: focusable().indexOf(/** @type {HTMLElement} */ (document.activeElement)),
    });
  }

  function arrive() {
    entry = entryName();
    const place = places.get(entry);
    if (place) {
      for (const [index, fold] of folds().entries()) fold.open = place.open[index] ?? fold.open;
      for (const [index, box] of boxes().entries()) [box.scrollLeft, box.scrollTop] = place.boxes[index] ?? [0, 0];
    }
    if (places.size) (focusable()[place?.focused ?? -1] ?? main).focus({ preventScroll: true });
    scrollTo(0, place?.y ?? history.state.y ?? 0);
  }

  // The browser would restore the position before the view is drawn.
  history.scrollRestoration = "manual";
  addEventListener("beforeunload", () => history.replaceState({ ...history.state, y: scrollY }, ""));
  return { leave, arrive };
}
