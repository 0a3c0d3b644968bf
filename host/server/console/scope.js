// What a page follows and draws. Each answer of the server's is a signal, and a view is drawn again when one that it
// read has changed, so no page keeps a copy of its own.

import { followers, query } from "./api.js";
import { fill, h } from "./dom.js";
import { effect, signal } from "./vendor/signals-core.js";

const USUAL_MS = 5000;

/** Everything that a scope has started stops when it ends. */
export class Scope {
  #ending = new AbortController();
  #firstAnswers = [];
  ended = this.#ending.signal;
  /** Why something that is shown could not be read again, if the server refused. */
  problem = signal();
  /** The query of the page's address. */
  params = signal(Object.fromEntries(new URLSearchParams(location.search)));

  end() {
    this.#ending.abort();
  }

  setParams(changes) {
    if (this.ended.aborted) return;
    this.params.value = { ...this.params.value, ...changes };
    history.replaceState(history.state, "", location.pathname + query(this.params.value));
  }

  effect(work) {
    if (!this.ended.aborted) this.ended.addEventListener("abort", effect(work));
  }

  view(render, selector = "div") {
    const element = h(selector);
    this.effect(() => void fill(element, render()));
    return element;
  }

  /** Does some work again and again, one round at a time, and at once when the tab is shown. A failed round is skipped. */
  async every(milliseconds, work, { whileHidden = false } = {}) {
    const round = async () => (whileHidden || !document.hidden) && work();
    document.addEventListener("visibilitychange", () => round().catch(() => {}), { signal: this.ended });
    while (!this.ended.aborted) {
      await new Promise((resolve) => setTimeout(resolve, milliseconds));
      if (!this.ended.aborted) await round().catch(() => {});
    }
  }

  /**
   * A signal with the latest answer of `read`. That is called again after `ms`, after each change that this tab makes,
   * and when `also` or a signal that it uses changes. Nothing waits for one that `isSlow`, so its value is undefined at first.
   */
  follow(read, { ms = USUAL_MS, also, isSlow = false, whileHidden = false } = {}) {
    const [answer, rounds] = [signal(), signal(0)];
    let [asked, shown, text, latest, failure] = [0, 0];
    const take = (turn, found) => {
      if (turn < shown) return;
      if (failure && this.problem.peek() === failure) this.problem.value = undefined;
      const earlier = text;
      [shown, text] = [turn, JSON.stringify(found)];
      if (text !== earlier) answer.value = found;
    };
    this.effect(() => {
      const turn = ++asked;
      latest = read(rounds.value, also?.value).then((found) => take(turn, found));
      latest.catch((error) => error.isRefusal && turn === asked && (this.problem.value = failure = error));
    });
    const refresh = async () => {
      rounds.value++;
      await latest;
    };
    const follower = () => (isSlow ? void refresh().catch(() => {}) : refresh());
    followers.add(follower);
    this.ended.addEventListener("abort", () => followers.delete(follower));
    if (!isSlow) this.#firstAnswers.push(latest);
    this.every(ms, refresh, { whileHidden });
    return Object.assign(answer, { refresh });
  }

  /** Waits until all that it follows has a value. */
  loaded() {
    return Promise.all(this.#firstAnswers);
  }
}
