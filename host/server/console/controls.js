// Buttons, and the toasts that say how their work went.

import { h, prose } from "./dom.js";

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
