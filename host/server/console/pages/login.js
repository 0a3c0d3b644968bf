import { beginSignIn, post, provider } from "../api.js";
import { empty, heading } from "../blocks.js";
import { button } from "../controls.js";
import { fill, h, prose } from "../dom.js";
import { form, labelled } from "../form.js";
import { moment } from "../format.js";

/** The code is never taken from the address, since a link with someone else's would give them a key. */
export async function login({ me }) {
  const code = h("input", { autocomplete: "off", spellcheck: "false", placeholder: "XXXX-XXXX-XXXX" });
  const work = async () => {
    await post("/logins/approve", { code: code.value });
    fill(body, empty("Your terminal is logged in", "You can close this page."));
  };
  const help = "Enter only a code that `checkrein login` has just shown you. Whoever has that terminal acts as you.";
  const again = (await provider()) && [" ", button("Sign in again for longer", beginSignIn, { class: "link" })];
  const until = me.expires_at && h("p.help", "Its key ends by ", moment(me.expires_at), ".", again);
  const body = h("div.card", form([{ label: "Log in", work }], labelled("Code", "code", code, help), until));
  return [heading("Log in a terminal", prose(`It gets a key of ${me.user}'s, with the role \`${me.role}\`.`)), body];
}
