// A session's charts. A limit is drawn only if it holds, and each figure says whose it is.

import { steps } from "../charts.js";
import { h } from "../dom.js";
import { utcDay, words } from "../format.js";

const IDLE = {
  shadow: "is in shadow mode, so its limit does not hold",
  changed: "has been changed, and its limit shows again after the next action",
  gone: "has been removed or switched off",
};
const ACCOUNTS = {
  session: "Spend without sub-sessions",
  subtree: "Spend",
  attached: "Spend with its parent's",
  tree: "Spend of the whole session tree",
};

const latest = ({ points }) => points.at(-1)[1];

function titleOf({ name, is_usd, account }) {
  if (!is_usd) return words(name);
  if (account?.user_since) return `The user's spend since ${utcDay(account.user_since)} (UTC)`;
  if (account?.team_since) return `The team's spend since ${utcDay(account.team_since)} (UTC)`;
  return ACCOUNTS[account] ?? "Spend under a cap";
}

export function gauges([spend, ...others], began) {
  // A cap on just what the session has spent takes the place of the plain chart.
  const isOwn = (one) => typeof one.account === "string" && Math.abs(latest(one) - latest(spend)) < 1e-9;
  const chart = (one) => {
    const idle = IDLE[one.standing ?? (one.in_shadow && "shadow")];
    const then = !one.standing && ", as it stood at the session's last action";
    const note = [h("strong", one.policy), idle ? ` ${idle}.` : then];
    return steps({ ...one, title: isOwn(one) ? "Spend" : titleOf(one), note, limit: idle ? null : one.limit }, began);
  };
  return [
    !others.some(isOwn) && steps({ ...spend, title: "Spend" }, began),
    others.toSorted((one, other) => isOwn(other) - isOwn(one)).map(chart),
    others.every(({ is_usd }) => is_usd) && h("p.help", "A risk score is charted here once a policy has given points."),
  ];
}
