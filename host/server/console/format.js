// Figures and times, for people.

import { h } from "./dom.js";

export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const compact = (number) => number.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
export const short = (id) => id.replace("sha256:", "").slice(0, 12);
export const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1000)} KB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** Cents from one cent up, and hundredths of a cent below. */
export function usd(dollars) {
  const maximumFractionDigits = dollars < 0.01 ? 4 : 2;
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits });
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

/** A moment in the reader's time zone. */
export function moment(at) {
  const text = new Date(at).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hour12: false,
  });
  return h("time", { datetime: at, title: at }, text);
}

export const sessionTitle = (session) => session.title ?? session.name ?? `Session ${short(session.id)}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** `max_cost_usd` gives "Max cost USD". */
export function words(key) {
  const text = key.replaceAll("_", " ").replace(/\b(usd|llm|url|http)\b/g, (word) => word.toUpperCase());
  return capitalised(text);
}

/** The first paragraph of a description. */
export const headline = (description) => description.trim().split("\n\n")[0];
