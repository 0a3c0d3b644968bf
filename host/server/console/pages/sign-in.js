import { Refusal, signIn } from "../api.js";
import { h } from "../dom.js";
import { form, labelled } from "../form.js";

const WHY = {
  401: "The server does not know this key. Check that all of it was pasted, and that it is not revoked.",
  403: "This key is for an agent or for metrics. Use your own user key.",
};

export function signInPage() {
  const key = h("input", { type: "password", autocomplete: "current-password" });
  const work = async () => {
    const typed = key.value.trim();
    if (!/^[ -~]+$/.test(typed)) throw new Refusal({ field: "key", message: "Paste your key, and nothing else." });
    await signIn(typed).catch((error) => {
      throw new Refusal({ field: "key", message: WHY[error.status] ?? error.message });
    });
    location.reload();
  };
  const help = "An admin issues keys. The first admin's is in `admin.token`, in the server's data folder.";
  return h(
    "main.sign-in",
    h("img", { src: "/console/icon.svg", alt: "" }),
    h("h1", "Sign in to Checkrein"),
    h("div.card", form([{ label: "Sign in", work }], labelled("Key", "key", key, help))),
  );
}
