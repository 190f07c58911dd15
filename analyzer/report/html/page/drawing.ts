export interface Interval {
  start: number;
  end: number;
}

export type OperationLook = "compute" | "collective" | "h2d" | "d2h" | "d2d" | "peer" | "memset";
export type Look = OperationLook | "range" | "call" | "mpi" | "wait";

/** What like slices share. */
export interface Label {
  look: Look;
  /** Of a wait, or of a call that blocked. */
  cause: string | null;
  name: string;
  source: string;
  fullName: string;
  facts: string;
}

/** Slices in order and without overlap, as columns. Items number the operations, then the calls; -1 is none. */
export interface Row {
  label: Uint32Array;
  start: Float64Array;
  end: Float64Array;
  /** The operation or call; for a wait, the operation that waited. */
  item: Int32Array;
  /** An operation's call; for a wait or a blocked call, what it waited for. */
  link: Int32Array;
}

export interface Lane<RowType = Row> {
  kind: "ranges" | "calls" | "host" | "stalls" | "stream" | "engine";
  group: string;
  name: string;
  note: string;
  rows: RowType[];
}

/** A finding's worst instance, and the lanes predicted after its fix. */
export interface Instance<RowType = Row> {
  wait: Interval;
  view: Interval;
  /** Items, from the blocker to the blocked operation. */
  chain: number[];
  anchor: number;
  /** From the replay's end to that of what it replays; null if part of that is left out. */
  saved: Interval | null;
  crowdedOut: number;
  lanes: Lane<RowType>[];
}

/** How busy one kind of work keeps a GPU. */
export interface Occupancy {
  gpu: string;
  look: OperationLook;
  name: string;
  busy: string;
  /** Over equal parts of the time. */
  shares: number[];
}

export interface Iterations {
  count: number;
  median: number;
  worst: number;
  perBar: number;
  bars: { number: number; when: Interval }[];
}

/** A process's timeline and charts, as drawing.cpp writes them. */
export interface Drawing<RowType = Row, LabelType = Label> {
  operations: number;
  span: Interval;
  window: Interval;
  typical: Interval;
  shown: Interval[];
  leftOut: string[];
  steady: Interval;
  /** Over the window, and over the steady part. */
  overview: Occupancy[];
  occupancy: Occupancy[];
  iterations: Iterations | null;
  lanes: Lane<RowType>[];
  instances: Instance<RowType>[];
  labels: LabelType[];
}

export const length = (interval: Interval): number => interval.end - interval.start;
