import type { Interval } from "../drawing";
import type { Palette } from "../palette";
import { fullCaption, rowHeight } from "./brush";
import { describe, firstFrom, type Place, type Slice, topOf } from "./slices";
import type { Viewport } from "./viewport";

/** What is pointed out in a pane, over its slices. */
export interface Emphasis {
  /** Joined by arrows, in order. */
  chain: Slice[];
  selected?: Slice | undefined;
  /** A wait, shaded across all lanes. */
  band?: (Interval & { cause: string }) | undefined;
}

interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

const tagHeight = 18;
const curveWidth = 34;

const shared = (a: Box, b: Box): number =>
  Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) *
  Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));

/** Draws outlines, arrows and tags. */
export class Marks {
  /** What a tag should not cover. */
  private readonly taken: Box[] = [];

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly palette: Palette,
    private readonly view: Viewport,
    private readonly places: Place[],
    private readonly visible: { top: number; bottom: number },
  ) {}

  draw({ chain, selected }: Emphasis): void {
    this.pen.save();
    for (const slice of chain) this.outline(slice, 1);
    if (selected) this.outline(selected, 2);
    chain.forEach((slice, at) => {
      const before = chain[at - 1];
      if (before) this.arrow(before, slice);
    });
    for (const slice of [...chain].reverse()) this.tag(slice);
    this.pen.restore();
  }

  private box(slice: Slice): Box {
    const x = (time: number): number => Math.round(Math.max(-1e4, Math.min(1e4, this.view.x(time))));
    const [left, top] = [x(slice.start), topOf(this.places, slice)];
    return { left, right: Math.max(left + 2, x(slice.end)), top, bottom: top + rowHeight };
  }

  private outline(slice: Slice, thickness: number): void {
    const box = this.box(slice);
    this.taken.push(box);
    this.pen.strokeStyle = this.palette.text;
    this.pen.lineWidth = thickness;
    const [left, top] = [box.left - thickness / 2, box.top - thickness / 2];
    this.pen.strokeRect(left, top, box.right - box.left - 1 + thickness, rowHeight + thickness);
  }

  /** Curves into the start of `to` where there is room. Otherwise, and to the end of a blocked call, it goes straight. */
  private arrow(source: Slice, target: Slice): void {
    const [from, to] = [this.box(source), this.box(target)];
    const toEnd = target.lane.kind === "calls";
    const room = to.left - (source.label.cause && source.lane.kind === "calls" ? from.right : from.left);
    const way = to.top > from.top ? 1 : -1;
    const y = from.top + rowHeight / 2;
    const middle = to.top + rowHeight / 2;
    if (to.top === from.top || (!toEnd && room > curveWidth / 2)) {
      const tip = to.left - 2;
      const x = Math.max(from.left + 1, Math.min(from.right - 2, tip - curveWidth));
      // A long arrow keeps clear of the row that it is heading for.
      const level = to.top === from.top ? y - 26 : tip - x > 3 * curveWidth ? middle - way * 26 : middle;
      const line = `M${x} ${y}C${x} ${level} ${Math.min(tip - 30, (x + tip) / 2)} ${middle} ${tip - 6} ${middle}`;
      this.stroke(x, y, line, `M${tip} ${middle}l-9 -5v10z`);
      this.taken.push({ left: x - 3, right: x + 12, top: Math.min(y, middle), bottom: Math.max(y, middle) });
      this.taken.push({ left: x, right: tip, top: middle - 6, bottom: middle + 6 });
    } else {
      const within = (box: Box, x: number): number => Math.max(box.left + 1, Math.min(box.right - 2, x));
      const x = within(from, toEnd ? to.right - 14 : to.left + 6);
      const [tipX, tipY] = [
        within(to, toEnd ? Math.min(x, to.right - 14) : Math.max(x, to.left + 6)),
        middle - way * (rowHeight / 2 - 3),
      ];
      const bend = (y + tipY) / 2;
      const line = `M${x} ${y}C${x} ${bend} ${tipX} ${bend} ${tipX} ${tipY - way * 6}`;
      this.stroke(x, y, line, `M${tipX} ${tipY}l-5 ${-9 * way}h10z`);
      this.taken.push({ left: tipX - 6, right: tipX + 6, top: Math.min(y, tipY), bottom: Math.max(y, tipY) });
    }
  }

  private stroke(x: number, y: number, linePath: string, headPath: string): void {
    const { pen } = this;
    const [line, ends] = [new Path2D(linePath), new Path2D(headPath)];
    ends.moveTo(x + 3, y);
    ends.arc(x, y, 3, 0, 2 * Math.PI);
    pen.lineJoin = "round";
    pen.strokeStyle = this.palette.surface;
    pen.lineWidth = 4.5;
    pen.stroke(line);
    pen.lineWidth = 2.5;
    pen.stroke(ends);
    pen.strokeStyle = pen.fillStyle = this.palette.text;
    pen.lineWidth = 1.75;
    pen.stroke(line);
    pen.fill(ends);
  }

  /** How much a tag here would hide. */
  private cost(tag: Box): number {
    const { view, visible } = this;
    const outside = (tag.right - tag.left) * tagHeight - shared(tag, { ...visible, left: 0, right: view.width });
    let cost = 100 * outside + this.taken.reduce((sum, box) => sum + 20 * shared(tag, box), 0);
    for (const { row, top } of this.places) {
      if (top > tag.bottom || top + rowHeight < tag.top) continue;
      for (let x = tag.left; x < tag.right; x += 8) {
        const busy = (row.start[firstFrom(row.end, view.time(x))] ?? Infinity) < view.time(x + 8);
        if (busy) cost += shared(tag, { left: x, right: x + 8, top, bottom: top + rowHeight });
      }
    }
    return cost;
  }

  /** Gives a slice's name and source line beside it, or what of them does not fit inside. */
  private tag(slice: Slice): void {
    const { pen, view } = this;
    const box = this.box(slice);
    if (shared(box, { ...this.visible, left: 0, right: view.width }) === 0) return;
    const widthOf = (text: string): number => Math.min(Math.ceil(pen.measureText(text).width) + 12, view.width);
    const room = Math.min(view.width, box.right) - Math.max(0, box.left);
    if (room >= widthOf(fullCaption(slice.label))) return;
    const text = room >= widthOf(slice.label.name) ? slice.label.source : describe(slice.label);
    const width = widthOf(text);
    const at = (left: number, top: number): Box => ({ left, right: left + width, top, bottom: top + tagHeight });
    const inView = (left: number): number => Math.max(0, Math.min(left, view.width - width));
    const lefts = [box.left, box.right - width, box.right + 8, box.left - 8 - width].map(inView);
    const spots = [
      at(box.right + 6, box.top + 1),
      ...lefts.flatMap((left) => [at(left, box.bottom + 3), at(left, box.top - tagHeight - 3)]),
      at(box.left - 6 - width, box.top + 1),
    ];
    const costs = spots.map((spot, order) => this.cost(spot) + 60 * order);
    const spot = spots[costs.indexOf(Math.min(...costs))];
    if (!spot) return;
    this.taken.push(spot);
    pen.fillStyle = this.palette.text;
    pen.beginPath();
    pen.roundRect(spot.left, spot.top, width, tagHeight, 4);
    pen.fill();
    pen.fillStyle = this.palette.surface;
    pen.fillText(text, spot.left + 6, spot.top + 13, width - 12);
  }
}
