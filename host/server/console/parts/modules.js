// Uploaded modules: the place to drop one, and the versions to go back to.

import { post, Refusal, remove } from "../api.js";
import { badge, card, table } from "../blocks.js";
import { button, toast } from "../controls.js";
import { confirmed } from "../dialog.js";
import { fill, h, prose } from "../dom.js";
import { moment, short, size } from "../format.js";
import { review } from "./module-review.js";

const MAX_BYTES = 128 << 20;

/** `known` is the signal of the uploads. */
export function modules(scope, known) {
  const [status, error] = [h("span", { role: "status" }), h("p.error", { role: "alert" })];
  const versions = scope.view(() => {
    const rows = known.value.toReversed().map((module) => version(module, known.value));
    return table(["Handlers", "Digest", "Size", "Uploaded", ""], rows);
  });
  const look = async (file) => {
    if (!file) return;
    fill(error);
    fill(status, `Compiling ${file.name}…`);
    try {
      if (file.size > MAX_BYTES) throw new Refusal({ message: "It is larger than 128 MiB. Is it the right file?" });
      // A copy, so that what is loaded is what was looked at, even if the file is built again.
      const bytes = new Blob([await file.arrayBuffer()]);
      const preview = await post("/module-preview", bytes);
      if (!scope.ended.aborted) review(file.name, bytes, preview);
    } catch ({ message }) {
      fill(error, `${file.name}: `, prose(message.replace("body: ", "")));
    }
    fill(status);
    input.value = "";
  };
  const input = h("input.unseen", { type: "file", accept: ".wasm", onchange: () => look(input.files[0]) });
  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
    if (event.type === "drop") look(event.dataTransfer.files[0]);
  };
  const zone = h(
    "label.drop",
    { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
    input,
    h("strong", "Drop a .wasm here, or choose one"),
    h("small", prose("You see what it wants before anything is loaded. `checkrein policy new` starts one.")),
    status,
  );
  return card("Modules", null, zone, error, versions);
}

function version(module, known) {
  const { digest, handlers, active, created_by, created_at } = module;
  const shares = (other) => other.handlers.some((theirs) => handlers.some(({ handler }) => handler === theirs.handler));
  const isOlder = known.slice(known.indexOf(module)).some((other) => other.active && shares(other));
  const activate = async () => {
    await post(`/modules/${digest}/activate`);
    toast(`${short(digest)} is in force.`);
  };
  const discard = () =>
    confirmed("Delete this module?", "You will not be able to go back to it.", "Delete", () =>
      remove(`/modules/${digest}`),
    );
  const state = active
    ? badge("in force", "allow")
    : button(isOlder ? "Roll back" : "Put in force", activate, { "data-key": digest });
  return [
    handlers.map(({ handler, version: number }) => h("div", h("strong", handler), ` ${number}`)),
    h("code", { title: digest }, short(digest)),
    size(module.size),
    [moment(created_at), h("small", created_by)],
    h("div.actions", state, button("Delete", discard, { class: "quiet", "aria-label": `Delete ${short(digest)}` })),
  ];
}
