// Moving between pages, without losing what was typed or the place that one came from.

import { hasDrafts } from "./form.js";

const WARNING = "You have changes that are not saved. Leave this page, and lose them?";

const here = () => location.pathname + location.search;
const lastAddresses = new Map();
export const mayLeave = () => !hasDrafts() || confirm(WARNING);
const warn = (event) => hasDrafts() && event.preventDefault();

/** A page's address with the filters that it was last left with. */
export const asLastSeen = (path) => lastAddresses.get(path) ?? path;

/** Loads the console afresh, and asks nothing. */
export function restart() {
  removeEventListener("beforeunload", warn);
  location.reload();
}

/** Calls `show` now, and whenever the address changes. It returns whether its page was drawn. */
export function navigate(show) {
  let [shown, scrolling] = [];
  const remember = () => {
    clearTimeout(scrolling);
    history.replaceState({ top: scrollY }, "");
  };
  const open = async (isByReader) => {
    clearTimeout(scrolling);
    const top = history.state?.top ?? 0;
    shown = here();
    if (await show(isByReader)) scrollTo(0, top);
  };
  history.scrollRestoration = "manual";
  addEventListener("beforeunload", warn);
  addEventListener("scroll", () => {
    clearTimeout(scrolling);
    scrolling = setTimeout(remember, 200);
  });
  addEventListener("popstate", () => (mayLeave() ? open(true) : history.pushState(null, "", shown)));
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([target])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!mayLeave()) return;
    remember();
    lastAddresses.set(location.pathname, here());
    history.pushState(null, "", link.href);
    open(true);
  });
  open(false);
}
