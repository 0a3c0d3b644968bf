// Building the page. Every string becomes a text node, so nothing is ever parsed as markup.

/** The scripts whose spelling needs the joiner and the non-joiner. */
const JOINING = ["Arab", "Syrc", "Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const IN_A_WORD = `(?<=[${JOINING}])[\\u200c\\u200d](?![!-~])`;
const IN_AN_EMOJI = String.raw`(?<=\p{ExtPict}[\ufe0f\p{EMod}]?)\u200d(?=\p{ExtPict})`;
/** Controls, and characters that reorder text or take no space, apart from tabs, line ends and joiners at work. */
const INVISIBLE = new RegExp(
  String.raw`(?!\r\n|${IN_A_WORD}|${IN_AN_EMOJI})(?:[^\P{Cc}\t\n]|[\p{Cf}\u2028\u2029])`,
  "gu",
);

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

/** Replaces an element's children. What has the same `data-key` as before keeps the focus, and stays unfolded. */
export function fill(element, ...children) {
  const keyed = ({ dataset: { key } }) => key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const focused = element.contains(document.activeElement) ? document.activeElement : undefined;
  const unfolded = [...element.querySelectorAll("details[open][data-key]")];
  element.replaceChildren(...nodes(children));
  unfolded.forEach((fold) => keyed(fold)?.setAttribute("open", ""));
  if (focused?.dataset.key) keyed(focused)?.focus({ preventScroll: true });
  return element;
}

/** Text in which a pair of backticks marks code, as it does in reasons. */
export const marked = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** The same for a description or a message, whose line breaks mean nothing. */
export const prose = (text) => marked(text.replace(/\s*\n\s*/g, " "));
