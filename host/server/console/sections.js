// The pages, and who is offered each.

import { agent } from "./pages/agent.js";
import { agents } from "./pages/agents.js";
import { approvals } from "./pages/approvals.js";
import { audit } from "./pages/audit.js";
import { keys } from "./pages/keys.js";
import { login } from "./pages/login.js";
import { overview } from "./pages/overview.js";
import { policies } from "./pages/policies.js";
import { reports } from "./pages/reports.js";
import { session } from "./pages/session.js";
import { sessions } from "./pages/sessions.js";
import { team } from "./pages/team.js";
import { teams } from "./pages/teams.js";
import { users } from "./pages/users.js";

const READERS_OF_ALL = ["admin", "auditor"];

/** Each section has a page, and perhaps one for an item under it. With `roles`, the menu has it only for those. */
export const SECTIONS = [
  { path: "/", name: "Overview", page: overview },
  { path: "/approvals", name: "Approvals", page: approvals, item: approvals },
  { path: "/sessions", name: "Sessions", page: sessions, item: session },
  { path: "/reports", name: "Reports", page: reports },
  { path: "/audit", name: "Audit trail", page: audit },
  { path: "/settings/policies", name: "Policies", page: policies },
  { path: "/settings/teams", name: "Teams", page: teams, item: team },
  { path: "/settings/agents", name: "Agents", page: agents, item: agent, roles: ["admin"] },
  { path: "/settings/users", name: "Users", page: users, roles: READERS_OF_ALL },
  { path: "/settings/keys", name: "Keys", page: keys, roles: READERS_OF_ALL },
  { path: "/login", name: "Log in", page: login, roles: [] },
];
