import { button, el, fill, icon, withAttributes } from "../dom";
import type { Drawing, Lane, Row } from "../drawing";
import { count } from "../format";
import { firstFrom, locate, type Slice, sliceAt } from "./slices";

const typingPause = 150;

function filtered(row: Row, wanted: Uint8Array): Row {
  let size = 0;
  for (let at = 0; at < row.label.length; at++) size += wanted[row.label[at] ?? 0] ?? 0;
  const [label, start, end] = [new Uint32Array(size), new Float64Array(size), new Float64Array(size)];
  // `item` holds each match's index in the whole row.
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

/** Finds slices by name, source line or cause, and operations by the id that `whywait explain` takes. */
export class Search {
  readonly element: HTMLElement;
  readonly input = el("input");
  /** By row; undefined while nothing is searched for. */
  matches: Map<Row, Row> | undefined;
  private readonly tally = el("output", "muted");
  /** The engine lanes repeat the streams' copies, so they are not counted or stepped through. */
  private readonly rows: { lane: Lane; row: Row }[];
  private query = "";
  private byId: Slice | undefined;
  private current: Slice | undefined;

  constructor(
    private readonly drawing: Drawing,
    private readonly host: { from: () => number; changed: () => void; found: (slice: Slice) => void },
  ) {
    const lanes = drawing.lanes.filter(({ kind }) => kind !== "engine");
    this.rows = lanes.flatMap((lane) => lane.rows.map((row) => ({ lane, row })));
    withAttributes(this.input, { type: "text", placeholder: "Search names, lines, causes", "aria-label": "Search" });
    let timer = 0;
    this.input.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.update(), typingPause);
    });
    this.input.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && this.step(shiftKey ? -1 : 1));
    this.element = el(
      "div",
      "search",
      icon("M11 11l3 3M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9"),
      this.input,
      this.tally,
      button("square", icon("M10 4L6 8l4 4"), () => this.step(-1), "Previous match"),
      button("square", icon("M6 4l4 4-4 4"), () => this.step(1), "Next match"),
    );
  }

  clear(): void {
    this.input.value = "";
    this.update();
  }

  private update(): void {
    const query = this.input.value.trim().toLowerCase();
    if (query === this.query) return;
    const { labels, lanes, instances, operations } = this.drawing;
    const id = Number(/^op(\d+)$/.exec(query)?.[1] ?? Infinity);
    this.query = query;
    this.byId = id < operations ? locate(labels, lanes, id) : undefined;
    this.matches = this.current = undefined;
    if (query && !this.byId) {
      const wanted = Uint8Array.from(labels, ({ name, fullName, source, cause }) =>
        Number([name, fullName, source, cause ?? ""].some((text) => text.toLowerCase().includes(query))),
      );
      const rows = [...lanes, ...instances.flatMap((instance) => instance.lanes)].flatMap((lane) => lane.rows);
      this.matches = new Map(rows.map((row) => [row, filtered(row, wanted)]));
    }
    const total = this.byId
      ? 1
      : this.rows.reduce((sum, { row }) => sum + (this.matches?.get(row)?.item.length ?? 0), 0);
    fill(this.tally, query && `${count(total)} ${total === 1 ? "match" : "matches"}`);
    this.element.classList.toggle("active", query !== "");
    this.host.changed();
  }

  private step(direction: 1 | -1): void {
    this.update();
    this.current =
      this.byId ?? this.next(direction, this.current) ?? this.next(direction, undefined, -direction * Infinity);
    if (this.current) this.host.found(this.current);
  }

  /** Matches go by start, then by row, then by their order in it. */
  private next(
    direction: 1 | -1,
    after: Slice | undefined,
    from = after?.start ?? this.host.from(),
  ): Slice | undefined {
    const ownRow = this.rows.findIndex(({ row }) => row === after?.row);
    const candidates = this.rows.flatMap(({ lane, row }, number) => {
      const matches = this.matches?.get(row);
      if (!matches) return [];
      const at =
        after && number === ownRow
          ? matches.item.indexOf(after.index) + direction
          : firstFrom(matches.start, number < ownRow ? from + 1 : from) - (direction < 0 ? 1 : 0);
      return sliceAt(this.drawing.labels, lane, row, matches.item[at] ?? -1) ?? [];
    });
    return candidates.sort((a, b) => a.start - b.start).at(direction > 0 ? 0 : -1);
  }
}
