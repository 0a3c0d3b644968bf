// The frame: the menu, the state of the connection, and the page that is shown.

import { finishSignIn, identity, isSamePerson, lastHeard, onSignInElsewhere, signOut } from "./api.js";
import { empty, heading, notice } from "./blocks.js";
import { button } from "./controls.js";
import { dialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { hasDrafts } from "./form.js";
import { asSentence, moment } from "./format.js";
import { openInbox } from "./inbox.js";
import { mayLeave, navigate, restart } from "./navigation.js";
import { signInAgain, signInPage } from "./pages/sign-in.js";
import { Scope } from "./scope.js";
import { SECTIONS } from "./sections.js";
import { restoreTheme, themeButton } from "./theme.js";
import { signal } from "./vendor/signals-core.js";

function menu(frame, me, inbox, current) {
  const waiting = () =>
    inbox.pending.value?.length > 0 && `${inbox.pending.value.length}${inbox.hasMore.value ? "+" : ""}`;
  const link = ({ path, name }) =>
    h("a", { href: path }, name, path === "/approvals" && frame.view(waiting, "span.count"));
  const links = SECTIONS.filter(({ roles }) => roles?.includes(me.role) ?? true).map(link);
  frame.effect(() => {
    const { path, name } = current.value.section;
    links.forEach((own) => (own.ariaCurrent = own.pathname === path ? "page" : null));
    document.title = `${waiting() ? `(${waiting()}) ` : ""}${name} · Checkrein`;
  });
  const leave = button("Sign out", () => mayLeave() && signOut().then(restart), { class: "quiet" });
  return h(
    "aside",
    h("a.brand", { href: "/" }, h("img", { src: "/console/icon.svg", alt: "" }), "Checkrein"),
    h("nav", { "aria-label": "Sections" }, links),
    h(
      "div.account",
      h("span", { title: me.user }, me.user, me.role !== me.user && h("small", me.role)),
      themeButton(),
      leave,
    ),
  );
}

/** Says why what is shown may be out of date. */
function staleness(problem) {
  document.body.classList.toggle("stale", Boolean(lastHeard.value));
  if (lastHeard.value)
    return notice("deny", "The server cannot be reached. What you see is from ", moment(lastHeard.value), ".");
  return problem && notice("deny", "This page is not up to date. ", asSentence(problem.message));
}

const redraw = () => dispatchEvent(new PopStateEvent("popstate"));

function failure({ name }, { message }) {
  const plain = location.search && [" ", h("a", { href: location.pathname }, "Clear the filters")];
  const again = button("Try again", redraw, { class: "link" });
  return [heading(name), h("div.card", empty("This page cannot be shown", asSentence(message), " ", again, plain))];
}

/** When a sign-in ends or becomes someone else's, the page goes, unless its own person has typed something into it. */
function watchSignIn(me) {
  let closeDialog;
  const settle = (found) => {
    if (found ? !isSamePerson(found, me) : !hasDrafts()) return restart();
    if (found) closeDialog?.();
    else if (!document.querySelector(".sign-in-again"))
      dialog("Your sign-in has ended", (close) => {
        closeDialog = close;
        return signInAgain(settle);
      });
  };
  let checking;
  const check = () =>
    (checking ??= identity(me)
      .then(settle, () => {})
      .finally(() => (checking = undefined)));
  addEventListener("signed-out", check);
  onSignInElsewhere(() => Promise.resolve(checking).then(check));
}

function start(me) {
  const [frame, page, current] = [new Scope(), h("div.page"), signal({ section: SECTIONS[0] })];
  const [inbox, problem] = [openInbox(frame), signal()];
  const status = frame.view(() => staleness(problem.value), "div.status");
  status.role = "alert";
  fill(
    document.body,
    button("Skip to the page", () => page.querySelector("h1")?.focus(), { class: "skip" }),
    menu(frame, me, inbox, current),
    h("main", status, page),
    h("div.toasts", { role: "status" }),
  );
  watchSignIn(me);

  navigate(async (isByReader) => {
    current.value.scope?.end();
    document.querySelectorAll("dialog").forEach((open) => open.close());
    const [scope, section] = [new Scope(), SECTIONS.findLast(({ path }) => location.pathname.startsWith(path))];
    const id = location.pathname.slice(section.path.length + 1).replace(/\/$/, "");
    [current.value, problem.value, page.inert] = [{ section, scope }, undefined, true];
    const drawing = (id ? section.item : section.page)({ id, me, isAdmin: me.role === "admin", scope, inbox });
    const [{ value: content, reason: error }] = await Promise.allSettled([drawing]);
    if (scope.ended.aborted) return false;
    fill(page, error ? failure(section, error) : content);
    page.inert = false;
    // A page that failed for want of the server is drawn when that is back.
    if (error && lastHeard.value) scope.effect(() => void (lastHeard.value || setTimeout(redraw)));
    if (!error) scope.effect(() => void (problem.value = scope.problem.value));
    if (isByReader) page.querySelector("h1")?.focus({ preventScroll: true });
    return true;
  });
}

restoreTheme();
const me = await finishSignIn()
  .then(() => identity())
  .catch((error) => error);
if (me?.user) start(me);
else {
  onSignInElsewhere(restart);
  fill(document.body, await signInPage(me?.message))
    .querySelector("button.provider, input")
    .focus();
}
