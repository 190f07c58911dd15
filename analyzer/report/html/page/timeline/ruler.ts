import { el, fill } from "../dom";
import { type Drawing, length } from "../drawing";
import { duration, moment } from "../format";
import type { Palette } from "../palette";
import { occupancyPlot } from "../sections/charts";
import { penOf, prepare, ticks } from "./canvas";
import type { Viewport } from "./viewport";

const rulerHeight = 24;

/** The whole run in small, a strip for each GPU, with the view marked in it, over the time axis. */
export class Ruler {
  readonly element: HTMLElement;
  readonly canvas = el("canvas");
  private readonly pen = penOf(this.canvas);
  private readonly thumb = el("div", "thumb");
  private readonly extent = el("div", "extent muted");

  constructor(
    private readonly drawing: Drawing,
    private readonly view: Viewport,
  ) {
    const gpus = [...new Set(drawing.overview.map(({ gpu }) => gpu))];
    const strips = gpus.map((name) => {
      const plots = drawing.overview.map(({ gpu, shares, look }) => gpu === name && occupancyPlot(shares, look));
      return el("div", "strip", plots, gpus.length > 1 && el("span", "", name));
    });
    const overview = el("div", "overview", strips, this.thumb);
    const follow = ({ clientX }: PointerEvent): void => {
      const box = overview.getBoundingClientRect();
      view.centre(drawing.window.start + (length(drawing.window) * (clientX - box.left)) / box.width);
    };
    overview.addEventListener("pointerdown", (event) => {
      overview.setPointerCapture(event.pointerId);
      follow(event);
    });
    overview.addEventListener("pointermove", (event) => overview.hasPointerCapture(event.pointerId) && follow(event));
    this.element = el("div", "ruler", el("div", "extent muted", "whole run"), overview, this.extent, this.canvas);
  }

  draw(palette: Palette): void {
    const { pen, view } = this;
    const { window } = this.drawing;
    const share = (time: number): number => Math.max(0, Math.min(1, (time - window.start) / length(window)));
    this.thumb.style.left = `min(${100 * share(view.start)}%, 100% - 4px)`;
    this.thumb.style.width = `${100 * (share(view.end) - share(view.start))}%`;
    const extent = `${duration(length(view))} in view`;
    if (this.extent.textContent !== extent) fill(this.extent, extent);

    prepare(pen, view.width, rulerHeight, palette.font);
    const { step, times } = ticks(view);
    for (const time of times) {
      const [x, text] = [Math.round(view.x(time)), moment(time - view.origin, step)];
      pen.fillStyle = palette.line;
      pen.fillRect(x, 6, 1, rulerHeight);
      pen.fillStyle = palette.muted;
      if (x + 5 + pen.measureText(text).width < view.width) pen.fillText(text, x + 5, 17);
    }
  }
}
