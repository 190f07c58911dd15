/** The words and figures, as summary.cpp writes them. Times are nanoseconds, and shares run from 0 to 1. */
export interface Report {
  causes: { key: string; meaning: string }[];
  title: string;
  warnings: string[];
  /** Those of the processes, each said once. */
  memberWarnings: string[];
  notes: string[];
  oneRun: boolean;
  straggler: string;
  stragglers: number[];
  findings: FoldedFinding[];
  collectives: Collective[];
  processes: ProcessReport[];
}

/** The same finding in several processes, shown as a typical one has it. */
export interface FoldedFinding {
  number: number;
  onTopOf: number[];
  relation: string;
  process: number;
  finding: number;
  where: string;
  leastGain: number;
  mostGain: number;
}

export interface Collective {
  name: string;
  where: string;
  count: number;
  total: number;
  waiting: number | null;
  remark: string;
}

export interface ProcessReport {
  name: string;
  title: string;
  host: string;
  window: string;
  steady: number;
  warnings: string[];
  verdict: string;
  reasons: string[];
  findings: Finding[];
  combined: string[];
  dismissed: { title: string; text: string }[];
  devices: Device[];
  iterations: Iterations | null;
  limits: string[];
  quality: string;
}

export interface Finding {
  /** Findings that gain only together share it. */
  number: number;
  cause: string;
  fix: string;
  diagnosis: string;
  code: string[];
  assumes: string;
  conditional: boolean;
  safety: string;
  onTopOf: number[];
  /** "; on top of 1; instead of 3", or nothing. */
  relation: string;
  gain: number;
  upperBound: boolean;
  change: string;
  range: string;
  sites: string[];
}

export type OperationLook = "compute" | "collective" | "h2d" | "d2h" | "d2d" | "peer" | "memset";

export interface Device {
  id: number;
  title: string;
  busy: Record<OperationLook, number>;
  overlaps: { title: string; achieved: number | null; possible: number | null; limitedBy: string }[];
  stalls: Record<string, number>;
  held: Record<string, number>;
}

export interface Iterations {
  name: string;
  count: number;
  median: number;
  worst: number;
  slow: string[];
}

export const report: Report = JSON.parse(document.getElementById("report")?.textContent ?? "");

/** Completes "waited for ...". */
export function meaning(cause: string): string {
  return report.causes.find(({ key }) => key === cause)?.meaning ?? cause;
}
