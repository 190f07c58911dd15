import { el, withAttributes } from "../dom";
import type { Interval, Label, Lane, Row } from "../drawing";
import type { Palette } from "../palette";
import { Brush, rowHeight } from "./brush";
import { penOf, prepare, ticks } from "./canvas";
import { type Emphasis, Marks } from "./marks";
import { distance, locate, nearest, type Place, type Slice, topOf } from "./slices";
import type { Viewport } from "./viewport";

const groupHeight = 24;
const rowPitch = rowHeight + 2;
const laneGap = 4;
const padding = 18;

/** A stretch in which a pane has no slices, and why. */
export interface Shade extends Interval {
  text: string;
  good?: boolean;
}

/** What a pane draws beside its lanes. */
export interface Scenery {
  shades: Shade[];
  anchor?: number | undefined;
  /** While searching: the slices that match, by row. */
  matches?: Map<Row, Row> | undefined;
}

/** A stack of lanes: their names, and a canvas that stays in place while they scroll. */
export class Pane {
  readonly element: HTMLElement;
  readonly canvas = el("canvas");
  readonly places: Place[] = [];
  emphasis: Emphasis = { chain: [] };
  private readonly pen = penOf(this.canvas);
  private readonly groupTops: number[] = [];
  private readonly height: number;
  private brush: { palette: Palette; brush: Brush } | undefined;

  constructor(
    readonly lanes: Lane[],
    private readonly labels: Label[],
    private readonly view: Viewport,
  ) {
    const names = el("div", "names");
    const put = (name: HTMLElement, top: number): void => {
      name.style.top = `${top}px`;
      names.append(name);
    };
    let top = 0;
    lanes.forEach((lane, at) => {
      const before = lanes[at - 1];
      if (lane.group !== before?.group) {
        if (before) this.groupTops.push(top + 2);
        put(el("div", "group", lane.group), top + 4);
        top += groupHeight;
      }
      const repeated = lane.group === before?.group && lane.name === before.name;
      const name = el("div", "lane", el("span", "", repeated ? "" : lane.name), el("span", "muted", lane.note));
      put(withAttributes(name, { title: `${lane.name} ${lane.note}` }), top);
      for (const row of lane.rows) {
        this.places.push({ lane, row, top });
        top += rowPitch;
      }
      top += laneGap;
    });
    this.height = top + padding;
    names.style.height = `${this.height}px`;
    this.element = el("div", "pane", names, this.canvas);
  }

  locate(item: number): Slice | undefined {
    return locate(this.labels, this.lanes, item);
  }

  /** The slice at a point of the canvas. */
  pick(x: number, y: number): Slice | undefined {
    const down = y + this.element.scrollTop;
    const place = this.places.find(({ top }) => top - 2 <= down && down < top + rowPitch);
    const [time, reach] = [this.view.time(x), 3 * this.view.grain];
    const slice = place && nearest(this.labels, place.lane, place.row, time, reach);
    return slice && distance(slice, time) <= reach ? slice : undefined;
  }

  /** Where the host has many lanes, keeps them from pushing the GPU's out of view. */
  scrollToDevice(): void {
    this.element.scrollTop = (this.groupTops[0] ?? 0) - this.element.clientHeight / 3;
  }

  /** Scrolls so that these are in view, or at least the last of them. */
  scrollTo(slices: Slice[]): void {
    const { element } = this;
    for (const slice of slices) {
      const top = topOf(this.places, slice);
      element.scrollTop = Math.max(Math.min(element.scrollTop, top - 30), top + 50 - element.clientHeight);
    }
  }

  draw(palette: Palette, scenery: Scenery): void {
    const { pen, view } = this;
    const { scrollTop, clientHeight } = this.element;
    const height = Math.min(clientHeight, this.height);
    if (this.brush?.palette !== palette) this.brush = { palette, brush: new Brush(pen, palette, this.labels, view) };
    prepare(pen, view.width, height, palette.font);
    this.drawBackground(palette, scenery, height);
    pen.translate(0, -scrollTop);
    pen.fillStyle = palette.line;
    for (const top of this.groupTops) pen.fillRect(0, top, view.width, 1);
    for (const { row, top } of this.places) {
      if (top + rowHeight < scrollTop || top > scrollTop + height) continue;
      this.brush.brush.paint(row, top, scenery.matches ? 0.18 : 1);
      const matches = scenery.matches?.get(row);
      if (matches) this.brush.brush.paint(matches, top, 1);
    }
    new Marks(pen, palette, view, this.places, { top: scrollTop, bottom: scrollTop + height }).draw(this.emphasis);
  }

  private drawBackground(palette: Palette, scenery: Scenery, height: number): void {
    const { pen, view } = this;
    const across = ({ start, end }: Interval): [number, number] => {
      const left = Math.max(0, view.x(start));
      return [left, Math.max(0, Math.min(view.width, view.x(end)) - left)];
    };
    pen.fillStyle = palette.faint;
    for (const time of ticks(view).times) pen.fillRect(Math.round(view.x(time)), 0, 1, height);
    for (const shade of scenery.shades) {
      const [left, width] = across(shade);
      pen.fillStyle = shade.good ? palette.good : palette.muted;
      pen.globalAlpha = 0.08;
      pen.fillRect(left, 0, width, height);
      pen.globalAlpha = 1;
      const spare = width - pen.measureText(shade.text).width;
      if (spare > 16) pen.fillText(shade.text, left + spare / 2, 17);
    }
    const { band } = this.emphasis;
    if (band) {
      const [left, width] = across(band);
      pen.fillStyle = palette.ink("wait", band.cause).colour;
      pen.globalAlpha = 0.07;
      pen.fillRect(left, 0, width, height);
      pen.globalAlpha = 1;
    }
    if (scenery.anchor === undefined) return;
    pen.fillStyle = palette.muted;
    for (let y = 0; y < height; y += 6) pen.fillRect(Math.round(view.x(scenery.anchor)) - 1, y, 1, 3);
  }
}
