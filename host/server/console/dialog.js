// Modal dialogs. The browser keeps the focus inside, and closes one on Escape.

import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { form } from "./form.js";

/** Opens a dialog with what `content` returns. That is given the function that closes it. */
export function dialog(title, content) {
  const close = () => element.close();
  // Each way out asks once before it throws away what was typed.
  let isEdited = false;
  const warning = h("p.error", { role: "alert" });
  const leave = (how) => {
    if (!isEdited) return close();
    isEdited = false;
    fill(warning, `Press ${how} again to discard your changes.`);
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    leave("Escape");
  };
  const oninput = ({ target }) => {
    isEdited = Boolean(target.closest("form"));
    fill(warning);
  };
  const onclose = () => {
    element.remove();
    // The button that opened it may be gone.
    if (document.activeElement === document.body) document.querySelector("main h1")?.focus({ preventScroll: true });
  };
  const element = h("dialog", { "aria-label": title, onkeydown, oninput, onclose });
  element.append(
    h(
      "header",
      h("h2", title),
      warning,
      button("×", () => leave("×"), { class: "quiet", "aria-label": "Close" }),
    ),
    h("div.body", content(close)),
  );
  document.body.append(element);
  element.showModal();
  element.querySelector(".body :is(input, select, textarea):not(:disabled)")?.focus();
}

/** Asks before something that cannot be undone. */
export function confirmed(title, consequence, verb, work) {
  dialog(title, (close) =>
    form([{ label: verb, kind: "danger", work: () => work().then(close) }], h("p", consequence)),
  );
}
