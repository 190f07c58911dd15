/** The document, as page_document.cpp writes it: the page words nothing of the result itself. */
export interface Report {
  causes: { key: string; meaning: string }[];
  title: string;
  /** The process that is shown at first. */
  first: number;
  /** Empty for a single process, and all there is of a page without processes, such as a diff. */
  job: Block[];
  processes: ProcessReport[];
}

export interface ProcessReport {
  name: string;
  blocks: Block[];
}

export type Block = Words | Heading | Table | Bars | Card;

export interface Words {
  kind: "title" | "verdict" | "paragraph" | "item";
  label: string;
  text: string;
  tone: "" | "strong" | "muted" | "bad" | "good" | "warning";
}

export interface Heading {
  kind: "section";
  id: string;
  title: string;
  remark: string;
}

/** Shares run from 0 to 1. A paint is the key of a kind of work, of a cause or of a part of the critical path. */
export interface Cell {
  text: string;
  share: number | null;
  paint: string;
}

export interface Table {
  kind: "table";
  columns: string[];
  rows: Cell[][];
  /** The process that each row is about, if they are. */
  processes: number[];
}

export interface Bars {
  kind: "bars";
  title: string;
  remark: string;
  rows: { label: string; share: number; figure: string; paint: string; note: string }[];
}

/** The findings of one number: one change, or several that gain only together. */
export interface Card {
  kind: "card";
  number: number;
  title: string;
  gain: number;
  saving: string;
  times: string;
  range: string;
  scope: string;
  predicted: string;
  upperBound: boolean;
  changes: Change[];
}

export interface Change {
  letter: string;
  fix: string;
  cause: string;
  safety: string;
  conditional: boolean;
  diagnosis: string;
  sites: string[];
  code: string[];
  conditionLabel: string;
  condition: string;
  process: number;
  /** Its place among that process's instances. */
  row: number;
}

export interface Finding extends Change {
  card: Card;
  /** "1", or "2b". */
  name: string;
}

export const report: Report = JSON.parse(document.getElementById("report")?.textContent ?? "");

export function findingsOf({ blocks }: ProcessReport): Finding[] {
  const cards = blocks.filter((block) => block.kind === "card");
  return cards.flatMap((card) =>
    card.changes.map((change) => ({ ...change, card, name: card.number + change.letter })),
  );
}

/** Completes "waited for ...". */
export function meaning(cause: string): string {
  return report.causes.find(({ key }) => key === cause)?.meaning ?? cause;
}
