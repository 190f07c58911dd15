import type { Drawing, Label, Lane, Row } from "../drawing";
import { lookNames } from "../palette";
import { meaning } from "../report";
import { describe, firstFrom, type Slice, sliceAt } from "./slices";

/** `item` holds each match's index in the whole row. */
function filtered(row: Row, wanted: Uint8Array): Row {
  let size = 0;
  for (let at = 0; at < row.label.length; at++) size += wanted[row.label[at] ?? 0] ?? 0;
  const [label, start, end] = [new Uint32Array(size), new Float64Array(size), new Float64Array(size)];
  const item = new Int32Array(size);
  for (let at = 0, kept = 0; kept < size; at++) {
    if (!wanted[row.label[at] ?? 0]) continue;
    label[kept] = row.label[at] ?? 0;
    start[kept] = row.start[at] ?? 0;
    end[kept] = row.end[at] ?? 0;
    item[kept++] = at;
  }
  return { label, start, end, item, link: new Int32Array() };
}

function textOf(label: Label): string {
  const { cause, look } = label;
  const kind = cause === null ? lookNames[look] : `${cause} waiting for ${meaning(cause)}`;
  return [describe(label), label.fullName, label.facts, kind].join("\n").toLowerCase();
}

/** "stream 1" is not in "stream 14", nor "a.cu:6" in "a.cu:61". */
function holds(text: string, part: string): boolean {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    if (!/\d$/.test(part) || !/\d/.test(text.charAt(at + part.length))) return true;
  }
  return false;
}

/** A finding names a slice in words of its own order, with a count: "halo.cu:61 cudaLaunchKernel x70". */
export function wordsOf(query: string): string[] {
  return query.split(/[\s(),]+/).filter((word) => !/^(x\d+|at|in|on|)$/.test(word));
}

/** The slices that have each of these parts in their own text or in their lane's name. */
export class Matches {
  readonly byRow = new Map<Row, Row>();
  readonly count: number;
  private readonly rows: { lane: Lane; row: Row; matches: Row }[];

  constructor(
    private readonly drawing: Drawing,
    parts: string[],
  ) {
    const texts = drawing.labels.map(textOf);
    const wantedByRest = new Map<string, Uint8Array>();
    for (const lane of [...drawing.lanes, ...drawing.instances.flatMap(({ lanes }) => lanes)]) {
      const name = `${lane.group} ${lane.name} ${lane.note}`.toLowerCase();
      const rest = parts.filter((part) => !holds(name, part));
      const wanted =
        wantedByRest.get(rest.join()) ??
        Uint8Array.from(texts, (text) => Number(parts.length > 0 && rest.every((part) => holds(text, part))));
      wantedByRest.set(rest.join(), wanted);
      for (const row of lane.rows) this.byRow.set(row, filtered(row, wanted));
    }
    const all = drawing.lanes
      .flatMap((lane) => lane.rows.map((row) => ({ lane, row, matches: this.byRow.get(row) ?? row })))
      .filter(({ matches }) => matches.item.length > 0);
    // The engine lanes repeat the streams' copies.
    const once = all.filter(({ lane }) => lane.kind !== "engine");
    this.rows = once.length > 0 ? once : all;
    this.count = this.rows.reduce((sum, { matches }) => sum + matches.item.length, 0);
  }

  /** The neighbour of a match, going round at the ends. Matches go by start, then by row, then by their order in it. */
  next(direction: 1 | -1, after: Slice | undefined): Slice | undefined {
    return (after && this.beside(direction, after)) ?? this.beside(direction, undefined, -direction * Infinity);
  }

  firstFrom(time: number): Slice | undefined {
    return this.beside(1, undefined, time) ?? this.next(1, undefined);
  }

  /** Counts from 1. */
  numberOf(slice: Slice): number {
    return this.countsBefore(slice, slice.start).reduce((sum, count) => sum + count, 1);
  }

  private countsBefore(slice: Slice | undefined, time: number): number[] {
    const own = this.rows.findIndex(({ row }) => row === slice?.row);
    return this.rows.map(({ matches }, number) =>
      slice && number === own
        ? matches.item.indexOf(slice.index)
        : firstFrom(matches.start, number < own ? time + 1 : time),
    );
  }

  private beside(direction: 1 | -1, after: Slice | undefined, time = after?.start ?? 0): Slice | undefined {
    const counts = this.countsBefore(after, time);
    const candidates = this.rows.flatMap(({ lane, row, matches }, number) => {
      const at = (counts[number] ?? 0) + (direction < 0 ? -1 : Number(row === after?.row));
      return sliceAt(this.drawing.labels, lane, row, matches.item[at] ?? -1) ?? [];
    });
    return candidates.sort((a, b) => a.start - b.start).at(direction > 0 ? 0 : -1);
  }
}
