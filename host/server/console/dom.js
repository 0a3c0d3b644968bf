// Building the page. Every string becomes a text node, so nothing is ever parsed as markup.

/** Controls, and characters that reorder text or take no space. Tabs and line feeds are not among them. */
const INVISIBLE = /[^\P{Cc}\t\n]|[\p{Cf}\u2028\u2029]/gu;

/** Text with nothing hidden in it. */
function visible(text) {
  return text.replace(INVISIBLE, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);
}

function nodes(children) {
  const given = children.flat(Infinity).filter((child) => child || child === 0);
  return given.map((child) => (child instanceof Node ? child : visible(String(child))));
}

function build(namespace, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

/** An element, as in `h("a.button", {href}, "Open")`. Children that are false or absent are left out. */
export const h = (selector, ...children) => build("http://www.w3.org/1999/xhtml", selector, children);
export const svg = (selector, ...children) => build("http://www.w3.org/2000/svg", selector, children);

/** Replaces an element's children. The focus stays with the control that has the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...nodes(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
  return element;
}

/** Text in which backticks mark code, as they do in descriptions and messages. */
export function prose(text) {
  const parts = text.replace(/\s*\n\s*/g, " ").split("`");
  return parts.map((part, index) => (index % 2 ? h("code", part) : part));
}
