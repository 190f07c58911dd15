import { button, type Child, el, icon, section, sized } from "../dom";
import { letter, percent, withArrow } from "../format";
import { causeChip } from "../palette";
import type { Finding, ProcessReport } from "../report";
import { bullets } from "./verdict";

const sitesShown = 4;

export interface Entry {
  finding: Finding;
  show: () => void;
  /** Which of a job's processes have it. */
  scope?: string;
}

export function safetyChip(finding: Finding): HTMLElement {
  return el("span", finding.conditional ? "chip conditional" : "chip safe", finding.safety);
}

function sites(texts: string[]): Child {
  const rest = texts.slice(sitesShown);
  return [
    bullets("sites", texts.slice(0, sitesShown)),
    rest.length > 0 && el("details", "", el("summary", "muted", `and ${rest.length} more`), bullets("sites", rest)),
  ];
}

function change({ finding, show }: Entry, at: number, together: Entry[]): HTMLElement {
  const title = el("button", "plain", together.length > 1 && el("span", "muted", `${letter(at)}) `), finding.fix);
  const part = el(
    "div",
    "change",
    el("div", "title", el("h3", "", title), causeChip(finding.cause), safetyChip(finding)),
    el("p", "", finding.diagnosis),
    finding.code.length > 0 && el("pre", "", finding.code.join("\n")),
    finding.assumes &&
      el("p", "assumes", el("b", "", finding.conditional ? "Only if: " : "Assumes: "), finding.assumes),
    sites(finding.sites),
  );
  part.addEventListener("click", ({ target }) => {
    const elsewhere = target instanceof Element && target.closest("pre, summary");
    if (target === title || (!elsewhere && getSelection()?.isCollapsed !== false)) show();
  });
  return part;
}

function score({ finding, show, scope }: Entry): HTMLElement {
  return el(
    "div",
    "score",
    el("div", "gain", finding.upperBound && el("small", "", "up to "), `−${percent(finding.gain)}`),
    el("div", "saving", sized(el("span"), 1 - finding.gain)),
    el("p", "", withArrow(finding.change).replace(/ \([^(]*\)$/, "")),
    el("p", "muted", finding.range, finding.relation),
    scope && el("p", "muted", scope),
    button("show", ["Show in timeline", icon("M8 3v10M4 9l4 4 4-4")], show),
  );
}

/** One card for each number. */
export function findingCards(entries: Entry[]): Child {
  if (entries.length === 0) {
    return el("p", "card nothing", el("b", "", "No findings. "), "No change that whywait can predict is worth making.");
  }
  return entries.map((entry) => {
    const together = entries.filter(({ finding }) => finding.number === entry.finding.number);
    if (entry !== together[0]) return null;
    const lead = together.length > 1 && el("p", "together", `These ${together.length} changes gain only together`);
    const number = el("span", "number", String(entry.finding.number));
    return el("article", "card finding", number, el("div", "changes", lead, together.map(change)), score(entry));
  });
}

/** `folded` hides them behind a summary, for a job that has listed them already. */
export function findingsSection(process: ProcessReport, show: (finding: number) => void, folded: boolean): Child {
  const dismissed = [...new Set(process.dismissed.map(({ title }) => title))].map((title) => {
    const texts = process.dismissed.filter((change) => change.title === title).map(({ text }) => text);
    return el("div", "dismissed", el("h3", "", title), bullets("", texts));
  });
  const content = [
    findingCards(process.findings.map((finding, index) => ({ finding, show: () => show(index) }))),
    bullets("combined", process.combined.map(withArrow)),
    dismissed,
  ];
  if (folded && process.findings.length + dismissed.length === 0) return null;
  if (folded) return el("details", "own", el("summary", "", `Findings of ${process.name} alone`), content);
  return section("findings", "Findings", (process.findings.at(-1)?.number ?? 0) > 1 && "Largest gain first", content);
}
