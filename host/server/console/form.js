// Forms. An error appears beside its field, and all that was typed stays.

import { fill, h, prose } from "./dom.js";
import { asSentence } from "./format.js";

let serial = 0;

/** A control with its label, its help, and room for its error. `path` is the server's name for it. */
export function labelled(label, path, control, help) {
  const id = `field-${++serial}`;
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-help ${id}-error`);
  return h(
    "div.field",
    { "data-path": path },
    h("label", { for: id }, label),
    control,
    h("p.help", { id: `${id}-help` }, help && prose(help)),
    h("p.error", { id: `${id}-error`, role: "alert" }),
  );
}

/** Several controls under one name. */
export function group(label, path, help, ...children) {
  return h(
    "fieldset",
    { "data-path": path },
    h("legend", label),
    help && h("p.help", prose(help)),
    h("p.error", { role: "alert" }),
    children,
  );
}

/** A list to choose from. An option is a pair of its value and its text, or a string that is both. */
export function select(options, value, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h(
    "select",
    attributes,
    pairs.map(([own, text]) => h("option", { value: own, selected: own === value }, text)),
  );
}

/** Whether anything has been typed and not yet saved. */
export const hasDrafts = () => Boolean(document.querySelector("[data-edited]"));

/**
 * `actions` are its buttons, each with a `label` and its `work`. Enter chooses the first.
 * What was typed counts as saved after any action but one that `isTrial`.
 */
export function form(actions, ...children) {
  const buttons = actions.map(({ label, kind }, index) =>
    h("button", { class: kind ?? (index ? null : "primary") }, label),
  );
  const general = h("p.error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (buttons.some((button) => button.ariaBusy === "true")) return;
    const chosen = Math.max(0, buttons.indexOf(event.submitter));
    element.querySelectorAll(".error").forEach((error) => fill(error));
    element.querySelectorAll("[aria-invalid]").forEach((control) => (control.ariaInvalid = null));
    buttons[chosen].ariaBusy = "true";
    try {
      await actions[chosen].work();
      if (!actions[chosen].isTrial) element.removeAttribute("data-edited");
    } catch (error) {
      (error.problems ?? [error]).toReversed().forEach((problem) => blame(element, general, problem));
    }
    buttons[chosen].ariaBusy = null;
  };
  const oninput = () => element.toggleAttribute("data-edited", true);
  const element = h("form", { novalidate: true, onsubmit, oninput }, children, general, h("footer.actions", buttons));
  return element;
}

const controlOf = (field) => field.querySelector(":scope > :is(input, select, textarea)");

/** A handler's own check names no path. Its message names a key or quotes a value, which shows the field that it means. */
function meant(fields, message) {
  const keyOf = (field) => field.dataset.path.split(".").at(-1);
  const linesOf = (field) =>
    (controlOf(field)?.value ?? "")
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const withKey = (words) => words?.map((word) => fields.find((field) => keyOf(field) === word)).find(Boolean);
  const isQuoted = (line) => [`\`${line}\``, JSON.stringify(line)].some((quoted) => message.includes(quoted));
  return (
    withKey(message.match(/(?<=`)\w+(?=`)|\w+_\w+/g)) ??
    fields.find((field) => linesOf(field).some(isQuoted)) ??
    fields.find((field) => linesOf(field).some((line) => line.length > 3 && message.includes(line))) ??
    withKey(message.match(/\w+/g))
  );
}

/** Puts an error at the innermost field that holds its path, or else at the foot of the form. */
function blame(element, general, { field = "", message }) {
  const holds = ({ dataset: { path } }) => field === path || field.startsWith(`${path}.`);
  const named = [...element.querySelectorAll("[data-path]")].filter(holds).at(-1);
  const text = message
    .slice(field && message.startsWith(`${field}: `) ? field.length + 2 : 0)
    .replace(/^policy `[^`]*`: /, "");
  const place = (named && meant([...named.querySelectorAll("[data-path]")], text)) ?? named;
  const error = place?.querySelector(":scope > .error") ?? general;
  fill(error, asSentence(text), " ", [...error.childNodes]);
  for (let fold = place?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  const control = place && controlOf(place);
  if (control) control.ariaInvalid = "true";
  control?.focus();
  error.scrollIntoView({ block: "nearest" });
}
