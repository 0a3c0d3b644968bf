import { get, listen } from "./api.js";
import { every } from "./every.js";

/** The questions that wait, oldest first. It raises `change`. */
export class Inbox extends EventTarget {
  pending = [];
  hasMore = false;
  #latest = 0;

  constructor() {
    super();
    // A browser keeps few connections to one server, so a hidden tab gives up its stream.
    let stream;
    const follow = () => {
      if (document.hidden) return stream?.abort();
      if (stream) return;
      stream = new AbortController();
      listen(stream.signal, () => this.refresh())
        .catch(() => {})
        .finally(() => (stream = undefined));
    };
    document.addEventListener("visibilitychange", follow);
    follow();
    every(5000, new AbortController().signal, () => Promise.all([follow(), this.refresh()]));
  }

  async refresh() {
    const turn = ++this.#latest;
    const { data, next } = await get("/approvals?limit=100");
    if (turn !== this.#latest) return;
    [this.pending, this.hasMore] = [data.reverse(), Boolean(next)];
    this.dispatchEvent(new Event("change"));
  }
}
