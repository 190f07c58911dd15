import { type Child, el } from "../dom";
import { withArrow } from "../format";
import type { Words } from "../report";

/** Sets what is between backquotes as code. */
function withCode(sentence: string): Child {
  return sentence.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? el("code", "", part) : part));
}

export function notice(label: string, text: string, tone = "warning"): HTMLElement {
  return el("p", `notice ${tone}`, label && el("b", "", `${label} `), text);
}

export function sentence({ label, text, tone }: Words): HTMLElement {
  const words = tone === "muted" ? withCode(text) : tone === "good" ? withArrow(text) : text;
  return el("p", `sentence ${tone}`, label && el("b", "", `${label} `), words);
}

/** Failed calls, the program, its verdict and any warnings. */
export function opening(blocks: Words[], headline: "h1" | "h2"): HTMLElement {
  const headlineKind = blocks.some(({ kind }) => kind === "verdict") ? "verdict" : "title";
  const lines = blocks.map((block) => {
    if (block.kind === headlineKind) return el(headline, "headline", block.text);
    if (block.kind === "title") return el("p", "program", block.text);
    return block.tone === "warning" || block.tone === "bad"
      ? notice(block.label, block.text, block.tone)
      : sentence(block);
  });
  return el("section", "verdict", lines);
}
