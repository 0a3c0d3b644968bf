// Forms. An error appears beside its field, and all that was typed stays.

import { fill, h, prose } from "./dom.js";
import { capitalised } from "./format.js";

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

/** `actions` are its buttons, each with a `label` and its `work`. Enter chooses the first. */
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
    } catch (error) {
      (error.problems ?? [error]).toReversed().forEach((problem) => blame(element, general, problem));
    }
    buttons[chosen].ariaBusy = null;
  };
  const element = h("form", { novalidate: true, onsubmit }, children, general, h("footer.actions", buttons));
  return element;
}

/** Puts an error at the innermost field that holds its path, or else at the foot of the form. */
function blame(element, general, { field = "", message }) {
  const holds = ({ dataset: { path } }) => field === path || field.startsWith(`${path}.`);
  const place = [...element.querySelectorAll("[data-path]")].filter(holds).at(-1);
  const text = message.replace(`${field}: `, "").replace(/^policy `[^`]*`: /, "");
  const error = place?.querySelector(":scope > .error") ?? general;
  fill(error, prose(capitalised(text)), " ", [...error.childNodes]);
  for (let fold = place?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  const control = place?.querySelector(":scope > :is(input, select, textarea)");
  if (control) control.ariaInvalid = "true";
  control?.focus();
  error.scrollIntoView({ block: "nearest" });
}
