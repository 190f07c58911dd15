import type { Label, Row } from "../drawing";
import type { Ink, Palette } from "../palette";
import { firstFrom } from "./slices";
import type { Viewport } from "./viewport";

export const rowHeight = 20;
const waitInset = 3;
const waitHeight = rowHeight - 2 * waitInset;
/** Slices narrower than this, in pixels, are folded into their column. */
const thinnest = 1.5;
/** Where slices share a pixel, columns are this wide: they are calmer to look at, and fewer to paint. */
const crowdedWidth = 4;
const samplesPerColumn = 40;

class Tally {
  total = 0;
  colour = "";
  private longest = -1;

  add(time: number, colour: string): void {
    this.total += time;
    if (time <= this.longest) return;
    this.longest = time;
    this.colour = colour;
  }
}

type Column = [x: number, width: number, colour: string, coverage: number, height: number];

/** Joins neighbouring columns that look alike into one rectangle. */
class Run {
  private colour = "";
  private strength = 0;
  private height = 0;
  private from = 0;
  private to = 0;

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly middle: number,
    private readonly opacity: number,
  ) {}

  add(x: number, width: number, colour: string, coverage: number, height: number): void {
    const strength = 0.5 + 0.25 * Math.round(2 * Math.min(1, coverage));
    if (x > this.to || colour !== this.colour || strength !== this.strength || height !== this.height) {
      this.flush();
      this.colour = colour;
      this.strength = strength;
      this.height = height;
      this.from = x;
    }
    this.to = x + width;
  }

  flush(): void {
    if (!this.colour) return;
    this.pen.globalAlpha = this.strength * this.opacity;
    this.pen.fillStyle = this.colour;
    this.pen.fillRect(this.from, this.middle - this.height / 2, this.to - this.from, this.height);
    this.colour = "";
  }
}

/** What a slice has written in it, where there is room. */
export const fullCaption = ({ name, source }: Label): string => `${name}  ${source}`.trimEnd();

/** Paints rows of slices in a time that grows with the view's width, not with the number of slices. */
export class Brush {
  private readonly inks: Ink[];
  private readonly letterWidth: number;

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly palette: Palette,
    private readonly labels: Label[],
    private readonly view: Viewport,
  ) {
    this.inks = labels.map(({ look, cause }) => palette.ink(look, cause));
    pen.font = palette.font;
    this.letterWidth = pen.measureText("m").width;
  }

  paint(row: Row, top: number, opacity: number): void {
    const { view } = this;
    const { grain } = view;
    const wide = (at: number): boolean => (row.end[at] ?? 0) - (row.start[at] ?? 0) >= thinnest * grain;
    const run = new Run(this.pen, top + rowHeight / 2, opacity);
    // Waits are painted last, over the work that shares their columns.
    const waits: Column[] = [];
    // Columns are counted from time zero, so that they do not shimmer as the view moves.
    const firstColumn = Math.round(view.start / grain);
    let at = firstFrom(row.end, view.start - grain);
    while ((row.start[at] ?? Infinity) <= view.end) {
      if (wide(at)) {
        this.slice(row, at++, top, opacity);
        continue;
      }
      const column = Math.floor((row.start[at] ?? 0) / grain);
      const crowded = (row.start[at + 1] ?? Infinity) < (column + 1) * grain;
      const limit = crowded ? (Math.floor(column / crowdedWidth) + 1) * crowdedWidth : column + 1;
      let next = crowded ? firstFrom(row.start, limit * grain, at + 1) : at + 1;
      if (wide(next - 1)) next--;
      const width = Math.min(limit, Math.floor((row.end[next - 1] ?? 0) / grain) + 1) - column;
      this.fold(row, at, next - at, column - firstColumn, width, run, waits);
      at = next;
    }
    for (const wait of waits) run.add(...wait);
    run.flush();
    this.pen.globalAlpha = 1;
  }

  /** A column takes the colour of its longest slice, and is stronger the more of it is covered. */
  private fold(row: Row, first: number, count: number, x: number, width: number, run: Run, waits: Column[]): void {
    // A crowded column is judged by its first slices, which in a loop stand for the rest.
    const end = first + Math.min(count, samplesPerColumn);
    const start = row.start[first] ?? 0;
    const sampled = (row.end[end - 1] ?? 0) - start || 1;
    const part = sampled / ((row.end[first + count - 1] ?? 0) - start || 1);
    const [worked, waited] = [new Tally(), new Tally()];
    for (let at = first; at < end; at++) {
      const ink = this.inks[row.label[at] ?? 0];
      if (ink) (ink.texture ? waited : worked).add((row.end[at] ?? 0) - (row.start[at] ?? 0), ink.colour);
    }
    const coverage = (worked.total + waited.total) / (part * width * this.view.grain);
    if (worked.colour) run.add(x, width, worked.colour, coverage, rowHeight);
    // Beside work, a wait is as thick as its share of the two.
    const height = worked.colour ? 4 * Math.round((4 * waited.total) / (worked.total + waited.total)) : waitHeight;
    if (waited.colour && height > 0) waits.push([x, width, waited.colour, coverage, Math.min(height, waitHeight)]);
  }

  private slice(row: Row, at: number, rowTop: number, opacity: number): void {
    const { pen, view } = this;
    const label = this.labels[row.label[at] ?? 0];
    const ink = this.inks[row.label[at] ?? 0];
    if (!label || !ink) return;
    const left = Math.max(-2, Math.round(view.x(row.start[at] ?? 0)));
    const full = Math.min(view.width + 2, Math.round(view.x(row.end[at] ?? 0))) - left;
    const width = full > 3 ? full - 1 : full;
    const inset = label.look === "wait" ? waitInset : 0;
    const [top, height] = [rowTop + inset, rowHeight - 2 * inset];
    const texture = width > 5 ? ink.texture : null;
    pen.globalAlpha = opacity;
    pen.fillStyle = texture ?? ink.colour;
    pen.fillRect(left, top, width, height);
    if (texture) {
      pen.strokeStyle = ink.colour;
      pen.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
    }
    if (width > 36) this.caption(label, ink, Math.max(0, left) + 6, left + width - 5, rowTop + rowHeight / 2);
  }

  private caption(label: Label, ink: Ink, left: number, right: number, middle: number): void {
    const { pen } = this;
    const room = Math.floor((right - left) / this.letterWidth);
    const [both, name] = [fullCaption(label), label.name];
    const text = both.length <= room ? both : name.length <= room ? name : `${name.slice(0, room - 1)}…`;
    if (ink.texture) {
      pen.fillStyle = this.palette.surface;
      pen.fillRect(left - 3, middle - 6, text.length * this.letterWidth + 6, 12);
    }
    pen.fillStyle = ink.text;
    pen.fillText(text, left, middle + 3, right - left);
  }
}
