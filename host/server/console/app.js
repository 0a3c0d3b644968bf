// The frame: signing in, the navigation, and which page is shown.

import { finishSignIn, identity, signOut } from "./api.js";
import { empty, heading } from "./blocks.js";
import { button } from "./controls.js";
import { fill, h, prose } from "./dom.js";
import { Inbox } from "./inbox.js";
import { agent } from "./pages/agent.js";
import { agents } from "./pages/agents.js";
import { approvals } from "./pages/approvals.js";
import { keys } from "./pages/keys.js";
import { login } from "./pages/login.js";
import { overview } from "./pages/overview.js";
import { policies } from "./pages/policies.js";
import { reports } from "./pages/reports.js";
import { session } from "./pages/session.js";
import { sessions } from "./pages/sessions.js";
import { signInPage } from "./pages/sign-in.js";
import { team } from "./pages/team.js";
import { teams } from "./pages/teams.js";
import { users } from "./pages/users.js";
import { restoreTheme, themeButton } from "./theme.js";

/** Each section has a page, and perhaps one for an item under it. */
const SECTIONS = [
  { path: "/", name: "Overview", page: overview },
  { path: "/approvals", name: "Approvals", page: approvals, item: approvals },
  { path: "/sessions", name: "Sessions", page: sessions, item: session },
  { path: "/reports", name: "Reports", page: reports },
  { path: "/settings/policies", name: "Policies", page: policies },
  { path: "/settings/teams", name: "Teams", page: teams, item: team },
  { path: "/settings/agents", name: "Agents", page: agents, item: agent, isAdmins: true },
  { path: "/settings/users", name: "Users", page: users, isAudited: true },
  { path: "/settings/keys", name: "Keys", page: keys, isAudited: true },
  { path: "/login", name: "Log in", page: login, isUnlisted: true },
];

function start(me) {
  const [main, waiting, inbox] = [h("main"), h("span.count"), new Inbox()];
  const link = ({ path, name }) => h("a", { href: path }, name, path === "/approvals" && waiting);
  const isAdmin = me.role === "admin";
  const isListed = ({ isAdmins, isAudited, isUnlisted }) =>
    !isUnlisted && (isAdmin || (!isAdmins && (!isAudited || me.role === "auditor")));
  const links = SECTIONS.filter(isListed).map(link);
  const leave = button("Sign out", () => signOut().then(() => location.reload()), { class: "quiet" });
  fill(
    document.body,
    button("Skip to the page", () => main.querySelector("h1")?.focus(), { class: "skip" }),
    h(
      "aside",
      h("a.brand", { href: "/" }, h("img", { src: "/console/icon.svg", alt: "" }), "Checkrein"),
      h("nav", { "aria-label": "Sections" }, links),
      h("div.account", h("span", { title: me.role }, me.user), themeButton(), leave),
    ),
    main,
    h("div.toasts", { role: "status" }),
  );

  let [leaving, name] = [new AbortController(), ""];
  const retitle = () => {
    const { length } = inbox.pending;
    fill(waiting, length > 0 && `${length}${inbox.hasMore ? "+" : ""}`);
    document.title = `${length ? `(${length}) ` : ""}${name} · Checkrein`;
  };
  const show = async (event) => {
    leaving.abort();
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const { signal } = (leaving = new AbortController());
    const section = SECTIONS.findLast(({ path }) => location.pathname.startsWith(path));
    const id = location.pathname.slice(section.path.length + 1).replace(/\/$/, "");
    links.forEach((link) => (link.ariaCurrent = link.pathname === section.path ? "page" : null));
    name = section.name;
    retitle();
    const failed = (error) => [heading(name), empty("This page cannot be shown", prose(error.message))];
    const content = await (id ? section.item : section.page)({ id, me, isAdmin, signal, inbox }).catch(failed);
    if (signal.aborted) return;
    fill(main, content);
    if (event) main.querySelector("h1")?.focus();
  };

  inbox.addEventListener("change", retitle);
  addEventListener("signed-out", () => location.reload());
  addEventListener("popstate", show);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    show(event);
  });
  show();
}

restoreTheme();
const refusal = await finishSignIn().catch((error) => error.message);
const me = !refusal && (await identity());
if (me) start(me);
else
  fill(document.body, await signInPage(refusal))
    .querySelector("button.provider, input")
    .focus();
