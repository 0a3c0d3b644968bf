// Figures and times, for people.

import { h, prose } from "./dom.js";

export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const compact = (number) => number.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
export const short = (id) => id.replace("sha256:", "").slice(0, 12);
export const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1000)} KB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** Cents from one cent up, and hundredths of a cent below. */
export function usd(dollars) {
  if (dollars > 0 && dollars < 0.0001) return "<$0.0001";
  const maximumFractionDigits = dollars < 0.01 ? 4 : 2;
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits });
}

/** What something cost, and whether that is in doubt. */
export function cost({ cost_usd, total_cost_usd: total = cost_usd, assumed_usd, unpriced_tokens }) {
  if (unpriced_tokens > 0)
    return h(
      "span",
      { title: `${count(unpriced_tokens)} tokens have no price` },
      total ? `Over ${usd(total)}` : "No price",
    );
  if (!assumed_usd) return usd(total);
  const title = `${usd(assumed_usd)} of it is at assumed prices, for models whose own are not known`;
  return h("span", { title }, usd(total), " ", h("span.assumed", assumed_usd < total ? "part assumed" : "assumed"));
}

export function micros(time) {
  if (time < 1000) return `${time} µs`;
  return time < 1e6 ? `${(time / 1000).toFixed(1)} ms` : `${(time / 1e6).toFixed(1)} s`;
}

/** A length of time, in its two largest units. */
export function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours >= 48) return `${Math.floor(hours / 24)} days`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

export const clock = (at) => new Date(at).toLocaleTimeString(undefined, { hour12: false });

/** A day in the reader's time zone. */
export const date = (at) => new Date(at).toLocaleDateString(undefined, { dateStyle: "full" });

export const utcDay = (at) =>
  new Date(at).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** A moment in the reader's time zone. */
export function moment(at) {
  const exact = new Date(at).toISOString();
  const text = new Date(at).toLocaleString(undefined, {
    year: new Date(at).getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hour12: false,
  });
  return h("time", { datetime: exact, title: exact }, text);
}

export const sessionTitle = (session) => session.title ?? session.name ?? `Session ${short(session.id)}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** An error's message, to be shown as a sentence of its own. */
export const asSentence = (message) => prose(capitalised(message));

/** `max_cost_usd` gives "Max cost USD". */
export function words(key) {
  const text = key.replaceAll("_", " ").replace(/\b(usd|llm|url|http)\b/g, (word) => word.toUpperCase());
  return capitalised(text);
}

/** A setting's value, without JSON's punctuation. */
export function inWords(value) {
  if (value == null) return "not set";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value))
    return value.map(inWords).join(value.some((item) => item?.constructor === Object) ? "; " : ", ") || "none";
  if (typeof value !== "object") return String(value);
  const given = Object.entries(value).filter(([, inner]) => inner != null && inner.length !== 0);
  return given.map(([key, inner]) => `${key}: ${inWords(inner)}`).join(" · ") || "none";
}

/** The first paragraph of a description. */
export const headline = (description) => description.trim().split("\n\n")[0];
