// Decisions that would change, from a backtest or from shadow mode.

import { badge, notice } from "../blocks.js";
import { h, marked } from "../dom.js";
import { counted, moment } from "../format.js";

export function changes(all) {
  const example = ({ session, at, summary, reason }) =>
    h(
      "li",
      h("code", summary),
      h("small", h("a", { href: `/sessions/${session}` }, moment(at)), " · ", marked(reason)),
    );
  return all.map(({ policy, from, to, count, examples }) =>
    h(
      "section.change",
      h("p", h("strong", policy), badge(from), "→", badge(to), counted(count, "time")),
      h("ul", examples.map(example)),
    ),
  );
}

export function backtest({ sessions, decisions, not_comparable, changes: all }) {
  if (!decisions)
    return notice("ask", "There are no recorded decisions to compare. Load it in shadow mode, and watch it instead.");
  const changed = all.reduce((sum, { count }) => sum + count, 0);
  return [
    notice(
      changed ? "ask" : "allow",
      `Of ${counted(decisions, "decision")} in ${counted(sessions, "session")}, ${changed || "none"} would change.`,
      not_comparable > 0 && ` ${not_comparable} more could not be compared.`,
    ),
    changes(all),
    changed > 0 && h("p.help", "A backtest cannot know what the agent would have done after a different decision."),
  ];
}
