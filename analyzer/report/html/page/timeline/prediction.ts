import { el } from "../dom";
import type { Drawing, Instance, Interval } from "../drawing";
import { count, withArrow } from "../format";
import type { Finding } from "../report";
import { safetyChip } from "../sections/findings";
import { Pane, type Shade } from "./pane";
import type { Viewport } from "./viewport";

/** Shades what lies outside these intervals, which are in order. */
export function shadeOutside(intervals: Interval[], within: Interval, text: string): Shade[] {
  const starts = [within.start, ...intervals.map(({ end }) => end)];
  return starts.map((start, at) => ({ start, end: intervals[at]?.start ?? within.end, text }));
}

/** The timeline that the replay predicts after one finding's fix. */
export class Prediction {
  readonly element: HTMLElement;
  readonly pane: Pane;
  readonly shades: Shade[];

  constructor(
    finding: Finding,
    readonly instance: Instance,
    drawing: Drawing,
    view: Viewport,
  ) {
    this.pane = new Pane(instance.lanes, drawing.labels, view);
    const rows = instance.lanes.flatMap((lane) => lane.rows);
    const { saved, anchor } = instance;
    const { card } = finding;
    const start = Math.min(anchor, ...rows.map((row) => row.start[0] ?? anchor));
    const end = Math.max(saved?.end ?? anchor, ...rows.map((row) => row.end.at(-1) ?? anchor));
    this.shades = shadeOutside([{ start, end }], { start: -Infinity, end: Infinity }, "not simulated");
    if (saved) this.shades.push({ ...saved, text: card.upperBound ? "time saved, at most" : "time saved", good: true });
    const remarks = [
      "The same work as above, simulated with the fix. The two are lined up at the dashed line; waits are left blank here.",
      instance.crowdedOut > 0 && ` ${count(instance.crowdedOut)} overlapping slices are left out.`,
    ];
    const heading = el(
      "p",
      "line",
      el("b", "", card.predicted),
      el("span", "good", card.upperBound && "at best ", withArrow(card.times)),
      safetyChip(finding),
      el("span", "muted", rows.length > 0 ? remarks : "This part of the run is left out of this file."),
    );
    this.element = el("div", "prediction", heading, this.pane.element);
  }
}
