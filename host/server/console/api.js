// The REST API, with the browser's sign-in.

const CSRF = "checkrein-csrf";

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

export async function signOut() {
  await remove("/sign-in");
  localStorage.removeItem(CSRF);
}

/** Calls `heard` whenever the stream of approvals brings anything, until it ends. */
export async function listen(signal, heard) {
  const reader = (await send("GET", "/events?only=approval", { signal })).body.getReader();
  while (!(await reader.read()).done) await heard();
}
