/** Where one element ends and the next begins, a reader sees a space that the text does not have. */
const squeezed = (text: string): string => text.toLowerCase().replace(/\s+/g, "");

/** The smallest elements of the page that hold this text. */
export function findPassages(query: string, within: Element = document.body): Element[] {
  if (within.matches("script, noscript, option, .search, .tooltip")) return [];
  if (!squeezed(within.textContent ?? "").includes(squeezed(query))) return [];
  const inner = [...within.children].flatMap((child) => findPassages(query, child));
  return inner.length > 0 || within.querySelector("section, .search") ? inner : [within];
}

export function markPassage(passage?: Element): void {
  document.querySelector(".found")?.classList.remove("found");
  passage?.classList.add("found");
}

export function revealPassage(passage: Element): void {
  for (let fold = passage.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
  passage.scrollIntoView({ block: "nearest" });
}
