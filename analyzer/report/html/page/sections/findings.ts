import { button, type Child, el, icon, sized } from "../dom";
import { withArrow } from "../format";
import { causeChip } from "../palette";
import { type Card, type Change, report } from "../report";

const sitesShown = 4;

type Show = (change: Change) => void;

export function safetyChip(change: Change): HTMLElement {
  return el("span", change.conditional ? "chip conditional" : "chip safe", change.safety);
}

function sites(texts: string[]): Child {
  const list = (some: string[]): HTMLElement => el("ul", "sites", ...some.map((text) => el("li", "", text)));
  const rest = texts.slice(sitesShown);
  return [
    texts.length > 0 && list(texts.slice(0, sitesShown)),
    rest.length > 0 && el("details", "", el("summary", "muted", `and ${rest.length} more`), list(rest)),
  ];
}

function changePart(change: Change, show: Show): HTMLElement {
  const title = el("button", "plain", change.letter && el("span", "muted", `${change.letter}) `), change.fix);
  const part = el(
    "div",
    "change",
    el("div", "title", el("h3", "", title), causeChip(change.cause), safetyChip(change)),
    el("p", "", change.diagnosis),
    change.code.length > 0 && el("pre", "", change.code.join("\n")),
    change.condition && el("p", "assumes", el("b", "", `${change.conditionLabel} `), change.condition),
    sites(change.sites),
  );
  part.addEventListener("click", ({ target }) => {
    const elsewhere = target instanceof Element && target.closest("pre, summary");
    if (target === title || (!elsewhere && getSelection()?.isCollapsed !== false)) show(change);
  });
  return part;
}

function score(card: Card, show: Show): HTMLElement {
  const [first] = card.changes;
  return el(
    "div",
    "score",
    el("div", "gain", card.upperBound && el("small", "", "up to "), card.saving),
    el("div", "saving", sized(el("span"), 1 - card.gain)),
    el("p", "", withArrow(card.times)),
    el("p", "muted", card.range),
    card.scope && el("p", "muted", `In ${card.scope}`),
    first &&
      report.processes.length > 0 &&
      button("show", ["Show in timeline", icon("M8 3v10M4 9l4 4 4-4")], () => show(first)),
  );
}

export function findingCard(card: Card, show: Show): HTMLElement {
  const lead = card.changes.length > 1 && el("p", "together", card.title);
  const changes = card.changes.map((change) => changePart(change, show));
  const number = el("span", "number", String(card.number));
  return el("article", "card finding", number, el("div", "changes", lead, changes), score(card, show));
}
