/** The first characters of a text, with a mark if there were more. For quoting in a reason. */
export function preview(text: string, characters = 80): string {
  // A character has at most two code units, so a long text need not be split whole.
  const head = Array.from(text.slice(0, 2 * characters))
    .slice(0, characters)
    .join("");
  return head.length < text.length ? `${head}…` : text;
}
