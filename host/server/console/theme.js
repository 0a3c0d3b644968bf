// Light or dark. It follows the system until the reader chooses.

import { button } from "./controls.js";

const THEME = "checkrein-theme";

export function restoreTheme() {
  if (localStorage.getItem(THEME)) document.documentElement.dataset.theme = localStorage.getItem(THEME);
}

export function themeButton() {
  const isDark = () =>
    (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) ===
    "dark";
  const toggle = () =>
    localStorage.setItem(THEME, (document.documentElement.dataset.theme = isDark() ? "light" : "dark"));
  return button("◐", toggle, { class: "quiet", "aria-label": "Switch between light and dark", title: "Light or dark" });
}
