import type { Interval, Label, Lane, Row } from "../drawing";

/** One slice, and where it is. */
export interface Slice extends Interval {
  lane: Lane;
  row: Row;
  index: number;
  label: Label;
  item: number;
  link: number;
}

/** A row, and how far down its pane it is. */
export interface Place {
  lane: Lane;
  row: Row;
  top: number;
}

export const topOf = (places: Place[], slice: Slice): number => places.find(({ row }) => row === slice.row)?.top ?? 0;

/** The first index from `low` whose value is at least `value`, in a sorted column. */
export function firstFrom(column: Float64Array, value: number, low = 0): number {
  // The answer is usually near, and a long column does not fit in the cache.
  let high = low;
  for (let step = 4; (column[high] ?? Infinity) < value; step *= 2) {
    low = high + 1;
    high = Math.min(column.length, high + step);
  }
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((column[middle] ?? 0) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function sliceAt(labels: Label[], lane: Lane, row: Row, index: number): Slice | undefined {
  const label = labels[row.label[index] ?? -1];
  if (!label) return undefined;
  const [start = 0, end = 0, item = -1, link = -1] = [row.start, row.end, row.item, row.link].map((of) => of[index]);
  return { lane, row, index, label, start, end, item, link };
}

export const distance = (slice: Interval, time: number): number => Math.max(0, slice.start - time, time - slice.end);

/** Work that is within `reach` wins over the wait beside it, since it may be too thin to point at. */
export function nearest(labels: Label[], lane: Lane, row: Row, time: number, reach = 0): Slice | undefined {
  const index = firstFrom(row.end, time);
  const cost = (slice: Slice): number => distance(slice, time) + (slice.label.look === "wait" ? reach : 0);
  return [index - 1, index, index + 1]
    .flatMap((at) => sliceAt(labels, lane, row, at) ?? [])
    .sort((a, b) => cost(a) - cost(b))[0];
}

/** Where an operation or call is drawn. */
export function locate(labels: Label[], lanes: Lane[], item: number): Slice | undefined {
  if (item < 0) return undefined;
  for (const lane of lanes) {
    if (lane.kind !== "stream" && lane.kind !== "calls") continue;
    for (const row of lane.rows) {
      // An operation's waits carry its number too, and come before it.
      const slice = sliceAt(labels, lane, row, row.item.lastIndexOf(item));
      if (slice) return slice;
    }
  }
  return undefined;
}

export const describe = ({ name, source }: Label): string => (source ? `${name} (${source})` : name);
