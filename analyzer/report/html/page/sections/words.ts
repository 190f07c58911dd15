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
  const lines = blocks.map((block) => {
    if (block.kind === "verdict") return el(headline, "headline", block.text);
    if (block.kind === "title") return el("p", "program", block.text);
    return block.tone === "" ? sentence(block) : notice(block.label, block.text, block.tone);
  });
  return el("section", "verdict", lines);
}
