import { type Child, el, section } from "../dom";
import { type ProcessReport, report } from "../report";

const longestHeadline = 80;

export function notices(warnings: string[]): Child {
  return warnings.map((warning) => el("p", "notice", el("b", "", "Warning "), warning));
}

export function bullets(className: string, sentences: Child[]): Child {
  const items = sentences.map((sentence) => el("li", "", sentence));
  return items.length > 0 && el("ul", className, items);
}

/** The first sentence as a headline, or its first clause if it is long, and the rest below. */
export function headline(tag: "h1" | "h2", text: string): Child {
  const sentence = text.search(/\. [A-Z]/) + 1 || text.length;
  const clause = text.search(/[:,] (?!or )/) + 1 || sentence;
  const cut = sentence > longestHeadline ? Math.min(clause, sentence) : sentence;
  return [el(tag, "headline", text.slice(0, cut)), cut < text.length && el("p", "lead", text.slice(cut))];
}

export function verdictSection(process: ProcessReport, tag: "h1" | "h2"): HTMLElement {
  return el(
    "section",
    "verdict",
    el("div", "", headline(tag, process.verdict), el("p", "muted", process.window)),
    bullets("reasons", process.reasons),
  );
}

/** Sets what is between backquotes as code. */
function withCode(sentence: string): Child {
  return sentence.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? el("code", "", part) : part));
}

export function limitsSection(process: ProcessReport): HTMLElement {
  const sentences = [...[process.quality, ...process.limits].map(withCode), ...report.notes];
  return section("limits", "How far to trust this", "", bullets("limits", sentences));
}
