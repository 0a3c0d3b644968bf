import { posix } from "node:path";

/** A path made absolute against a folder, with `.` and `..` resolved as text. */
export function normalise(text: string, folder: string | undefined): string {
  const joined = folder === undefined || /^[/~]/.test(text) ? text : `${folder}/${text}`;
  // What lies above the home folder is not known, so `..` cannot remove `~`.
  const resolved = joined.startsWith("~/") ? `~/${posix.normalize(`./${joined.slice(2)}`)}` : posix.normalize(joined);
  return resolved.replace(/(?<=.)(\/\.)?\/?$/, "");
}
