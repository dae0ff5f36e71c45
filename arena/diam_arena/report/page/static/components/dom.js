// Builds elements. Children are appended as nodes or as text, never parsed as HTML: that is what keeps a
// bot's text from becoming part of the page. Styles go through the CSSOM, which a strict policy allows.

/** @typedef {Node | string | number | boolean | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {(event: any) => unknown} Handler */
/** @typedef {Record<string, string | number | boolean | null | undefined | Handler | object>} Attributes */

/** @type {WeakMap<EventTarget, Record<string, Handler>>} */
const handlers = new WeakMap();

/** @this {EventTarget} @param {Event} event */
function dispatch(event) {
  handlers.get(this)?.[event.type]?.(event);
}

/** @param {Element} node @param {Record<string, Handler>} byType */
function listen(node, byType) {
  handlers.set(node, byType);
  for (const type of Object.keys(byType)) node.addEventListener(type, dispatch);
}

/** Lists are flattened, and null, booleans and "" are left out. @param {Child} child @returns {Node[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child === null || child === undefined || child === "" || typeof child === "boolean"
    ? []
    : [new Text(`${child}`)];
}

/** @template {HTMLElement | SVGElement} T @param {T} node @param {Attributes} attributes @param {Child} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === "function")
      listen(node, { ...handlers.get(node), [name.slice(2)]: /** @type {Handler} */ (value) });
    else if (name === "style") for (const [property, to] of Object.entries(value)) node.style.setProperty(property, to);
    else node.setAttribute(name, value === true ? "" : `${value}`);
  }
  node.append(...nodesOf(children));
  return node;
}

/**
 * An element from a tag with classes, such as "td.number". `onclick` and its like are functions, and `style`
 * is an object of properties.
 * @param {string} selector @param {Attributes} [attributes] @param {Children} children
 */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  if (classes.length) node.classList.add(...classes);
  return node;
}

/** @param {string} tag @param {Attributes} [attributes] @param {Children} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace the children of `node`. @param {Element} node @param {Children} children */
export function put(node, ...children) {
  node.replaceChildren(...nodesOf(children));
}

/**
 * Make the children of `node` like `children`, changing only what differs. So focus, scrolling, a selection and
 * an open `details` all outlast an update. A child with `data-key` is followed when it moves, and one with
 * `data-hold` is left alone while the reader is in it. One with `data-component` only gets its new `data-props`.
 * @param {Element} node @param {Children} children
 */
export function patch(node, ...children) {
  const focused = document.activeElement;
  patchChildren(node, nodesOf(children));
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

/** @param {Node} node */
const kindOf = (node) =>
  node instanceof Element
    ? `${node.nodeName} ${node.getAttribute("data-key") ?? node.getAttribute("data-component") ?? node.classList[0]}`
    : "";

/** @param {Element} parent @param {Node[]} wanted */
function patchChildren(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), kindOf);
  const kept = wanted.map((fresh) => {
    const old = spare.get(kindOf(fresh))?.pop();
    if (old instanceof Element) patchElement(/** @type {HTMLElement} */ (old), /** @type {HTMLElement} */ (fresh));
    else if (old && old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of kept) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {HTMLElement} old @param {HTMLElement} fresh */
function patchElement(old, fresh) {
  if (fresh.hasAttribute("data-hold") && old.matches(":focus-within, :active")) return;
  if (fresh.dataset.component) {
    old.dataset.props = fresh.dataset.props;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  listen(old, handlers.get(fresh) ?? {});
  patchChildren(old, [...fresh.childNodes]);
}
