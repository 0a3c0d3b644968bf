// The REST API, with the browser's sign-in.

import { signal } from "./vendor/signals-core.js";

const CSRF = "checkrein-csrf";
const SIGN_IN = "checkrein-sign-in";
const RETURN_PAGE = "/signed-in";
const UNREACHABLE = "The server cannot be reached. Check that it is up, and try again.";

/** While the server cannot be reached: when it last answered. */
export const lastHeard = signal();
/** What to call, and wait for, after each attempt at a change. */
export const followers = new Set();

// Each tab keeps its own copy, so that it cannot act as someone who has signed in from another.
let [csrf, heardAt, clockAhead] = [localStorage.getItem(CSRF), Date.now(), 0];

/** The present by the server's clock, to within a second. */
export const serverTime = () => Date.now() + clockAhead;

/** A refusal. Each of its `problems` has a message, and the dotted path of its field if the server named one. */
export class Refusal extends Error {
  constructor({ message, field, status, problems = [{ field, message }] }) {
    super(message);
    Object.assign(this, { status, problems, isRefusal: Boolean(status) && status !== 401 });
  }
}

function unreachable() {
  lastHeard.value = heardAt;
  return new Refusal({ message: UNREACHABLE });
}

async function send(method, path, { body, key, version, signal: abort, secret = csrf } = {}) {
  const headers = key ? { authorization: `Bearer ${key}` } : { "x-checkrein-csrf": secret ?? "" };
  const isFile = body instanceof Blob;
  if (body) headers["content-type"] = isFile ? "application/wasm" : "application/json";
  if (version) headers["if-match"] = `"${version}"`;
  const request = { method, headers, signal: abort, body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(`/v1${path}`, request).catch((error) => {
    throw error.name === "AbortError" ? error : unreachable();
  });
  const { error } = response.ok ? {} : await response.json().catch(() => ({}));
  // An error that is not in the server's own form is from a proxy in front of it.
  if (response.status >= 500 && !error) throw unreachable();
  [heardAt, lastHeard.value] = [Date.now(), undefined];
  const ahead = Date.parse(response.headers.get("date")) + 500 - heardAt;
  if (Math.abs(ahead - clockAhead) > 2000) clockAhead = ahead;
  if (response.ok) return response;
  if (response.status === 401 && !key && secret === csrf) dispatchEvent(new Event("signed-out"));
  throw new Refusal({
    message: `The server answered ${response.status}. Try again.`,
    ...error,
    ...(response.status === 401 && !key && { message: "Your sign-in has ended. Sign in, and try again." }),
    status: response.status,
  });
}

export const get = async (path, options) => (await send("GET", path, options)).json();

/** With a `version`, the server refuses a change to anything that has another by now. */
const change = (method) => async (path, body, version) => {
  try {
    return await (await send(method, path, { body, version })).json();
  } finally {
    await Promise.allSettled([...followers].map((refresh) => refresh()));
  }
};
export const [post, put, patch, remove] = ["POST", "PUT", "PATCH", "DELETE"].map(change);

/** A query string, without the keys that have no value. */
export function query(values) {
  const text = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0)));
  return text && `?${text}`;
}

/** Every item of a list. */
export async function all(path, after) {
  const { data, next } = await get(path + query({ limit: 200, after }));
  return next ? [...data, ...(await all(path, next))] : data;
}

function keep(secret) {
  csrf = secret;
  localStorage.setItem(CSRF, secret);
}

/** Who is signed in to this browser, if anyone is. With `expected`, this tab takes the sign-in only if it is theirs. */
export async function identity(expected) {
  const secret = localStorage.getItem(CSRF);
  const nobody = (error) => (error.status === 401 ? null : Promise.reject(error));
  const found = secret && (await get("/sign-in", { secret }).catch(nobody));
  // The answer is about an earlier sign-in if someone has signed in meanwhile.
  if (secret !== localStorage.getItem(CSRF)) return identity(expected);
  if (found && (!expected || isSamePerson(found, expected))) csrf = secret;
  return found;
}

export const isSamePerson = (one, other) => one.user === other.user && one.role === other.role;

/** Calls `heard` when another tab signs in or out. */
export function onSignInElsewhere(heard) {
  addEventListener("storage", ({ key }) => (key === CSRF || key === null) && heard());
}

/** Gives whose key it is. */
export async function signIn(key) {
  const found = await (await send("POST", "/sign-in", { key })).json();
  keep(found.csrf);
  return found;
}

/** The host of the identity provider, if the server has one. */
export const provider = () =>
  get("/oidc").then(
    ({ host }) => host,
    () => null,
  );

/** Sends the browser to the identity provider. It comes back to the page that it is on. */
export async function beginSignIn() {
  const { url, secret } = await post("/oidc");
  const page = location.pathname === RETURN_PAGE ? "/" : location.pathname + location.search;
  sessionStorage.setItem(SIGN_IN, JSON.stringify({ secret, page }));
  location.assign(url);
}

/** Finishes that sign-in, if the provider has just sent the browser back. */
export async function finishSignIn() {
  if (location.pathname !== RETURN_PAGE) return;
  const given = Object.fromEntries(new URLSearchParams(location.search));
  const { secret, page = "/" } = JSON.parse(sessionStorage.getItem(SIGN_IN) ?? "{}");
  sessionStorage.removeItem(SIGN_IN);
  history.replaceState(null, "", page);
  if (!secret) throw new Refusal({ message: "This sign-in was begun in another browser or tab. Begin again." });
  if (!given.code) throw new Refusal({ message: `The provider refused: ${given.error_description ?? given.error}` });
  keep((await post("/oidc/finish", { secret, state: given.state ?? "", code: given.code })).csrf);
}

/** Saves what a route answers as a file. */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send("GET", path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function signOut() {
  await send("DELETE", "/sign-in");
  localStorage.removeItem(CSRF);
}

/** Calls `heard` whenever the stream of approvals brings anything, until it ends. */
export async function listen(abort, heard) {
  const reader = (await send("GET", "/events?only=approval", { signal: abort })).body.getReader();
  while (!(await reader.read()).done) await heard();
}
