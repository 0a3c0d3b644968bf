// Building the page. Every string becomes a text node, so nothing is ever parsed as markup.

/** Controls, and characters that reorder text or take no space. Tabs and line feeds are not among them. */
const INVISIBLE = /[^\P{Cc}\t\n]|[\p{Cf}\u2028\u2029]/gu;

/** Text with nothing hidden in it. */
export function visible(text) {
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

export function heading(title, about, ...actions) {
  return h(
    "header.heading",
    h("div", h("h1", { tabindex: -1 }, title), about && h("p", about)),
    h("div.actions", actions),
  );
}

export function card(title, actions, ...children) {
  return h("section.card", h("header", h("h2", title), h("div.actions", actions)), children);
}

/** What stands in the place of nothing: it says what to do next. */
export function empty(title, ...advice) {
  return h("div.empty", h("strong", title), h("p", advice));
}

export function badge(text, tone = text.toLowerCase()) {
  return h("span.badge", { "data-tone": tone }, text);
}

/** Pairs of a label and a value. One with no value is left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** On a narrow screen each row becomes a block, and each cell shows its column's name. */
export function table(columns, rows) {
  const cell = (value, index) => h("td", { "data-label": columns[index] }, h("div", value));
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  return h(
    "table",
    head,
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}

/** Says something in passing, to screen readers too. */
export function toast(message, tone = "allow") {
  const note = h("div.toast", { "data-tone": tone }, prose(message));
  document.querySelector(".toasts")?.replaceChildren(note);
  setTimeout(() => note.remove(), tone === "deny" ? 12_000 : 4000);
}

/** A listener whose failure is shown. */
export function guarded(work) {
  return async (event) => {
    try {
      await work(event);
    } catch (error) {
      toast(error.message, "deny");
    }
  };
}

/** A button that ignores clicks until its work is done. */
export function button(label, work, attributes = {}) {
  const onclick = guarded(async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await work();
    } finally {
      element.ariaBusy = null;
    }
  });
  const element = h("button", { type: "button", onclick, ...attributes }, label);
  return element;
}

/** Text to paste elsewhere. */
export function copyable(text) {
  const block = h("pre", { tabindex: 0 }, text);
  const copy = async () => {
    getSelection().selectAllChildren(block);
    // A page that is not served over HTTPS has no clipboard.
    await navigator.clipboard?.writeText(text);
    toast(navigator.clipboard ? "Copied." : "Selected. Copy it with your keyboard.");
  };
  return h("div.copyable", block, button("Copy", copy));
}

/** Does some work again and again, one round at a time, until the signal. A round that fails is skipped. */
export async function every(milliseconds, signal, work) {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (!signal.aborted)
      await Promise.resolve()
        .then(work)
        .catch(() => {});
  }
}
