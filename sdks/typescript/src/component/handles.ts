// A handle is good for one call from the host. Left to the garbage collector, it would be dropped
// during some later call, when the host no longer knows it.

// The bindings use this symbol on an engine that has none of its own.
const DISPOSE = Symbol.dispose ?? Symbol.for("dispose");

const held: object[] = [];

/** Keeps a handle until `releaseHandles`. */
export function own<Handle extends object>(handle: Handle): Handle {
  held.push(handle);
  return handle;
}

/** Gives every handle back to the host. */
export function releaseHandles(): void {
  for (const handle of held.splice(0)) Reflect.get(handle, DISPOSE).call(handle);
}
