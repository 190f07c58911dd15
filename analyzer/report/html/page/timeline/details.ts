import { button, type Child, el } from "../dom";
import { type Drawing, type Instance, length } from "../drawing";
import { duration, moment } from "../format";
import { causeChip, causeSwatch, lookNames, lookSwatch } from "../palette";
import { type Finding, meaning, report } from "../report";
import type { Pane } from "./pane";
import { describe, type Slice, sliceAt } from "./slices";

type Select = (slice: Slice) => void;

function title({ label }: Slice): HTMLElement {
  const swatch = label.cause ? causeSwatch(label.cause) : lookSwatch(label.look);
  return el("span", "name", swatch, el("code", "", label.name), label.source && el("code", "muted", label.source));
}

function timing(slice: Slice): string {
  const { cause, look } = slice.label;
  const time = duration(length(slice));
  if (cause === null) return time;
  return look === "wait"
    ? `${time} waiting for ${meaning(cause)}`
    : `${time}, during which its thread was blocked (${cause})`;
}

const link = (slice: Slice, select: Select): HTMLElement => button("link", describe(slice.label), () => select(slice));

export function tooltipContent(slice: Slice): Child {
  return [title(slice), el("p", "", timing(slice)), slice.label.facts && el("p", "muted", slice.label.facts)];
}

/** The waits drawn just before an operation. */
function waitsOf(slice: Slice, drawing: Drawing): Slice[] {
  const before = sliceAt(drawing.labels, slice.lane, slice.row, slice.index - 1);
  return before?.label.look === "wait" && before.item === slice.item ? [...waitsOf(before, drawing), before] : [];
}

export function sliceDetails(slice: Slice, pane: Pane, drawing: Drawing, select: Select): Child {
  const { label, item } = slice;
  const related = (lead: string, other: number): Child => {
    const found = pane.locate(other);
    if (found) return el("span", "", lead, link(found, select));
    return other >= 0 && el("span", "", lead, "something outside these lanes");
  };
  const facts = [timing(slice), `at ${moment(slice.start - drawing.window.start, length(slice) / 10)}`, label.facts];
  if (label.look !== "wait" && item >= 0 && item < drawing.operations) facts.push(`op${item}`);
  const waited = (wait: Slice): Child =>
    el(
      "span",
      "",
      "waited ",
      button("link", `${duration(length(wait))} (${wait.label.name})`, () => select(wait)),
    );
  const relations =
    label.look === "wait"
      ? [related("held up by ", slice.link), related("holding up ", item)]
      : [
          related(slice.lane.kind === "calls" ? "waited for " : "issued by ", slice.link),
          waitsOf(slice, drawing).map(waited),
        ];
  return [
    el("p", "line", title(slice), el("span", "muted", facts.filter(Boolean).join(" · "))),
    el("p", "line", relations),
    label.fullName && el("code", "full muted", label.fullName),
  ];
}

export function instanceDetails(finding: Finding, instance: Instance, chain: Slice[], select: Select): Child {
  const steps = chain.map((slice, at) => [at > 0 && el("span", "muted", "→"), link(slice, select)]);
  const time =
    length(instance.wait) > 0 && el("span", "muted", `where it costs most, ${duration(length(instance.wait))}`);
  return [
    el("p", "line", el("b", "", `${finding.name}. ${finding.fix}`), causeChip(finding.cause), time),
    el("p", "line", steps),
  ];
}

/** Only what this timeline holds. */
export function legend({ labels }: Drawing): HTMLElement {
  const looks = new Set(labels.map(({ look }) => look));
  const causes = new Set(labels.map(({ cause }) => cause));
  const work = (Object.keys(lookNames) as (keyof typeof lookNames)[])
    .filter((look) => look !== "wait" && looks.has(look))
    .map((look) => el("span", "chip", lookSwatch(look), lookNames[look]));
  const waits = report.causes
    .filter(({ key }) => causes.has(key))
    .map(({ key }) => Object.assign(causeChip(key), { title: `Waiting for ${meaning(key)}` }));
  const line = (name: string, chips: HTMLElement[]): Child =>
    chips.length > 0 && [el("span", "muted", name), el("div", "", chips)];
  return el("div", "legend", line("Work", work), line("Waits", waits));
}
