import { beginSignIn, provider, Refusal, signIn } from "../api.js";
import { fill, h } from "../dom.js";
import { form, labelled } from "../form.js";
import { asSentence } from "../format.js";
import { restart } from "../navigation.js";

const WHY = {
  401: "The server does not know this key. Check that all of it was pasted, and that it has not expired or been revoked.",
  403: "This key is for an agent or for metrics. Use your own user key.",
};

/** `done` is given whose key it was. */
function keyForm(done, kind) {
  const key = h("input", { type: "password", autocomplete: "current-password" });
  const work = async () => {
    const typed = key.value.trim();
    if (!/^[ -~]+$/.test(typed)) throw new Refusal({ field: "key", message: "Paste your key, and nothing else." });
    const found = await signIn(typed).catch((error) => {
      throw new Refusal({ field: "key", message: WHY[error.status] ?? error.message });
    });
    done(found);
  };
  const help = "An admin issues keys. The first admin's is in `admin.token`, in the server's data folder.";
  return form([{ label: "Sign in", kind, work }], labelled("Key", "key", key, help));
}

/** `refusal` is why a sign-in has just failed, if one has. */
export async function signInPage(refusal) {
  const [host, error] = [await provider(), h("p.error", { role: "alert" }, refusal && asSentence(refusal))];
  const onclick = () => beginSignIn().catch(({ message }) => fill(error, asSentence(message)));
  return h(
    "main.sign-in",
    h("img", { src: "/console/icon.svg", alt: "" }),
    h("h1", "Sign in to Checkrein"),
    h(
      "div.card",
      host && h("div.actions", h("button.primary.provider", { type: "button", onclick }, `Sign in with ${host}`)),
      error,
      keyForm(restart, host ? "plain" : undefined),
    ),
  );
}

/** The same over a page that must stay as it is. */
export function signInAgain(done) {
  const elsewhere = h("a", { href: "/", target: "_blank" }, "sign in from a new tab");
  return [h("p.sign-in-again", "What you have typed is kept. Paste your key, or ", elsewhere, "."), keyForm(done)];
}
