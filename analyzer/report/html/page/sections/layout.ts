import { type Child, el, section } from "../dom";
import type { Block, Change, Heading } from "../report";
import { barChart, table } from "./figures";
import { findingCard } from "./findings";
import { opening, sentence } from "./words";

/** What a document is laid out within. */
export interface Setting {
  /** Given for a process that stands below its job's report. */
  member?: string | undefined;
  /** What goes into the timeline's section, and what follows it. */
  timeline?: Child;
  charts?: Child;
  showFinding: (change: Change) => void;
  showProcess: (process: number) => void;
}

/** Runs of blocks. Each but the first begins with one that `begins` accepts. */
function splitAt(blocks: Block[], begins: (block: Block) => boolean): Block[][] {
  const runs: Block[][] = [[]];
  for (const block of blocks) begins(block) ? runs.push([block]) : runs.at(-1)?.push(block);
  return runs;
}

function content(block: Block, setting: Setting): Child {
  if (block.kind === "card") return findingCard(block, setting.showFinding);
  if (block.kind === "bars") return barChart(block);
  if (block.kind === "table") return table(block, setting.showProcess);
  return block.kind !== "section" && sentence(block);
}

/** Each chart or table stands in a panel, with the sentences that follow it. */
function panels(blocks: Block[], setting: Setting): Child {
  const runs = splitAt(blocks, ({ kind }) => kind === "bars" || kind === "table").filter((run) => run.length > 0);
  const all = runs.map((run) => el("div", "panel", ...run.map((block) => content(block, setting))));
  return el("div", all.length > 1 ? "card panels several" : "card panels", all);
}

function sectionOf({ id, title, remark }: Heading, blocks: Block[], setting: Setting): Child {
  if (id === "timeline") return [section(id, title, remark, setting.timeline), setting.charts];
  const plain = id === "findings" || id === "limits";
  const body = plain ? blocks.map((block) => content(block, setting)) : panels(blocks, setting);
  if (setting.member === undefined) return section(id, title, remark, body);
  if (id !== "findings") return section(`own-${id}`, title, remark, body);
  return el("details", "own", el("summary", "", `Findings of ${setting.member} alone`), body);
}

export function layOut(blocks: Block[], setting: Setting): Child {
  const [first = [], ...sections] = splitAt(blocks, ({ kind }) => kind === "section");
  const firstTable = first.findIndex(({ kind }) => kind === "table");
  const figures = firstTable < 0 ? [] : first.splice(firstTable);
  const words = first.filter((block) => "tone" in block);
  return [
    words.length > 0 && opening(words, setting.member === undefined ? "h1" : "h2"),
    figures.length > 0 && el("section", "", panels(figures, setting)),
    sections.map(([heading, ...rest]) => heading?.kind === "section" && sectionOf(heading, rest, setting)),
  ];
}
