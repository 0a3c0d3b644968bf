// The questions that wait, which every page counts.

import { get, listen } from "./api.js";
import { computed, signal } from "./vendor/signals-core.js";

const PAGE = 200;
const MOST = 1000;
/** A server that takes longer over this small question counts as away. */
const PATIENCE_MS = 10_000;

/** `pending` has the oldest questions, in order, and is undefined until they are known. */
export function openInbox(scope) {
  const limit = signal(PAGE);
  const read = () => get(`/approvals?order=asc&limit=${limit.value}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = scope.follow(read, { whileHidden: true });

  // A browser keeps few connections to one server, so a hidden tab gives up its stream.
  let stream;
  const keepListening = () => {
    if (document.hidden) return stream?.abort();
    if (stream) return;
    stream = new AbortController();
    const afterwards = () => {
      stream = undefined;
      return page.refresh();
    };
    listen(stream.signal, page.refresh)
      .finally(afterwards)
      .catch(() => {});
  };
  keepListening();
  scope.every(3000, keepListening, { whileHidden: true });
  return {
    pending: computed(() => page.value?.data),
    hasMore: computed(() => Boolean(page.value?.next)),
    canShowMore: computed(() => page.value?.data.length === limit.value && limit.value < MOST),
    showMore: () => (limit.value += PAGE),
    refresh: page.refresh,
  };
}
