// The REST API, with the browser's sign-in.

const CSRF = "checkrein-csrf";
const SIGN_IN = "checkrein-sign-in";
const RETURN_PAGE = "/signed-in";

/** A refusal. Each of its `problems` has a message, and the dotted path of its field if the server named one. */
export class Refusal extends Error {
  constructor({ message, field, status, problems = [{ field, message }] }) {
    super(message);
    Object.assign(this, { status, problems });
  }
}

async function send(method, path, { body, key, signal } = {}) {
  const headers = key ? { authorization: `Bearer ${key}` } : { "x-checkrein-csrf": localStorage.getItem(CSRF) ?? "" };
  const isFile = body instanceof Blob;
  if (body) headers["content-type"] = isFile ? "application/wasm" : "application/json";
  const request = { method, headers, signal, body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(`/v1${path}`, request).catch(() => {
    throw new Refusal({ message: "The server cannot be reached. Check that it is up, and try again." });
  });
  if (response.ok) return response;
  if (response.status === 401 && !key) {
    localStorage.removeItem(CSRF);
    dispatchEvent(new Event("signed-out"));
  }
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal({
    message: `The server answered ${response.status}. Try again.`,
    ...error,
    status: response.status,
  });
}

const call = (method) => async (path, body) => (await send(method, path, { body })).json();
export const [get, post, put, patch, remove] = ["GET", "POST", "PUT", "PATCH", "DELETE"].map(call);

/** A query string, without the keys that have no value. */
export function query(values) {
  return `?${new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0))}`;
}

/** Every item of a list. */
export async function all(path, after) {
  const { data, next } = await get(path + query({ limit: 200, after }));
  return next ? [...data, ...(await all(path, next))] : data;
}

/** Who is signed in, if anyone is. */
export async function identity() {
  return localStorage.getItem(CSRF) ? get("/sign-in").catch(() => null) : null;
}

export async function signIn(key) {
  const { csrf } = await (await send("POST", "/sign-in", { key })).json();
  localStorage.setItem(CSRF, csrf);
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
  const page = location.pathname === RETURN_PAGE ? "/" : location.pathname;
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
  const { csrf } = await post("/oidc/finish", { secret, state: given.state ?? "", code: given.code });
  localStorage.setItem(CSRF, csrf);
}

/** Saves what a route answers as a file. */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send("GET", path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function signOut() {
  await remove("/sign-in");
  localStorage.removeItem(CSRF);
}

/** Calls `heard` whenever the stream of approvals brings anything, until it ends. */
export async function listen(signal, heard) {
  const reader = (await send("GET", "/events?only=approval", { signal })).body.getReader();
  while (!(await reader.read()).done) await heard();
}
