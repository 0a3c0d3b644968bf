// Modal dialogs. The browser keeps the focus inside, and closes one on Escape.

import { button, h } from "./dom.js";
import { form } from "./form.js";

/** Opens a dialog with what `content` returns. That is given the function that closes it. */
export function dialog(title, content) {
  const close = () => element.close();
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  element.append(
    h("header", h("h2", title), button("×", close, { class: "quiet", "aria-label": "Close" })),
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
