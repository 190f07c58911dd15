import { el, fill, withAttributes } from "../dom";
import { type Drawing, type Interval, length } from "../drawing";
import { Palette } from "../palette";
import type { Finding } from "../report";
import { themeChanged } from "../theme";
import { instanceDetails, legend, sliceDetails } from "./details";
import { listenToKeys, listenToPointer, type Shortcuts, shortcutHelp } from "./input";
import { Pane } from "./pane";
import { Prediction, shadeOutside } from "./prediction";
import { Ruler } from "./ruler";
import { Search } from "./search";
import { nearest, type Slice, sliceAt } from "./slices";
import { Toolbar } from "./toolbar";
import { Tooltip } from "./tooltip";
import { Viewport } from "./viewport";

const hint = "Click a bar for its source line, and for what it waited for. Waits of a few microseconds are not drawn.";
const shortestAroundMatch = 2000;

/** Ties the timeline's parts together, and holds what is in view and what is selected. */
export class Timeline {
  readonly element: HTMLElement;
  private readonly view: Viewport;
  private readonly recorded: Pane;
  private readonly ruler: Ruler;
  private readonly search: Search;
  private readonly toolbar: Toolbar;
  private readonly predictionHolder = el("div");
  private readonly details = withAttributes(el("div", "details"), { "aria-live": "polite" });
  private readonly tooltip: Tooltip;
  private palette = new Palette();
  private prediction: Prediction | undefined;
  private finding: Finding | undefined;
  private selection: { pane: Pane; slice: Slice } | undefined;
  private frame = 0;

  constructor(
    private readonly findings: Finding[],
    private readonly drawing: Drawing,
    signal: AbortSignal,
  ) {
    const view = new Viewport(drawing.span, drawing.window.start, () => this.redraw());
    this.view = view;
    this.tooltip = new Tooltip(signal);
    this.recorded = this.listenTo(new Pane(drawing.lanes, drawing.labels, view));
    this.ruler = new Ruler(drawing, view);
    this.search = new Search(drawing, {
      from: () => view.start,
      changed: () => this.redraw(),
      found: (slice) => this.zoomTo(slice),
    });
    this.toolbar = new Toolbar(findings, this.search.element, {
      showFinding: (row) => this.showFinding(row),
      predict: (on) => this.predict(on),
      zoom: (factor) => this.zoom(factor),
      showAll: () => view.fit(drawing.window),
    });
    const leftOut = drawing.leftOut.map((sentence) => el("p", "left-out", sentence));
    const lanes = [this.ruler.element, this.recorded.element, this.predictionHolder];
    const card = el("div", "card timeline", this.toolbar.element, leftOut, lanes, this.details, legend(drawing));
    this.element = el(
      "div",
      "",
      withAttributes(card, { tabindex: 0, "aria-label": "Timeline" }),
      shortcutHelp(),
      this.tooltip.element,
    );
    listenToKeys(card, this.shortcuts(card));

    const resizing = new ResizeObserver(() => this.draw());
    resizing.observe(this.recorded.element);
    signal.addEventListener("abort", () => resizing.disconnect());
    const recolour = (): void => {
      this.palette = new Palette();
      this.redraw();
    };
    document.addEventListener(themeChanged, recolour, { signal });

    this.select(this.recorded, undefined);
    view.fit(length(drawing.typical) > 0 ? drawing.typical : drawing.window);
    this.showFinding(findings[0]?.row);
    requestAnimationFrame(() => {
      this.recorded.scrollToDevice();
      this.recorded.scrollTo(this.recorded.emphasis.chain);
    });
  }

  /** Scrolls the page to the timeline, and gives it the keyboard. */
  reveal(): void {
    this.element.querySelector<HTMLElement>(".timeline")?.focus({ preventScroll: true });
    this.element.closest("section")?.scrollIntoView();
  }

  showInterval(interval: Interval): void {
    this.view.fit(interval);
  }

  showFinding(row = -1): void {
    const [finding, instance] = [this.findings.find((each) => each.row === row), this.drawing.instances[row]];
    if (!finding || !instance) return;
    const chain = instance.chain.flatMap((item) => this.recorded.locate(item) ?? []);
    this.finding = finding;
    this.selection = undefined;
    this.recorded.emphasis = { chain, band: { ...instance.wait, cause: finding.cause } };
    this.toolbar.markFinding(row);
    this.view.fit(instance.view);
    this.predict(this.prediction !== undefined);
    const select = (slice: Slice): void => this.goTo(this.recorded, slice);
    fill(this.details, instanceDetails(finding, instance, chain, select));
  }

  private predict(on: boolean): void {
    const [finding, instance] = [this.finding, this.drawing.instances[this.finding?.row ?? -1]];
    if (this.selection && this.selection.pane !== this.recorded) this.select(this.recorded, undefined);
    this.prediction =
      on && finding && instance ? new Prediction(finding, instance, this.drawing, this.view) : undefined;
    this.toolbar.predicting.checked = this.prediction !== undefined;
    fill(this.predictionHolder, this.prediction?.element);
    this.element.classList.toggle("comparing", this.prediction !== undefined);
    if (this.prediction) this.listenTo(this.prediction.pane);
    const { chain, selected } = this.recorded.emphasis;
    this.recorded.scrollTo(chain);
    this.mirror(this.recorded, selected ?? chain.at(-1));
    this.redraw();
  }

  private listenTo(pane: Pane): Pane {
    listenToPointer(pane, this.view, this.tooltip, (slice) => this.select(pane, slice));
    pane.element.addEventListener("scroll", () => this.redraw());
    return pane;
  }

  private select(pane: Pane, slice: Slice | undefined): void {
    this.selection = slice && { pane, slice };
    const [link, own] = slice ? [pane.locate(slice.link), pane.locate(slice.item)] : [];
    const chain = (slice?.label.look === "wait" ? [link, own] : link ? [link, slice] : []).flatMap((end) => end ?? []);
    pane.emphasis = { chain, selected: slice };
    this.mirror(pane, slice);
    const select = (other: Slice): void => this.goTo(pane, other);
    fill(this.details, slice ? sliceDetails(slice, pane, this.drawing, select) : el("p", "muted", hint));
    this.redraw();
  }

  /** Points out the same operation or call in the other pane. */
  private mirror(from: Pane, slice: Slice | undefined): void {
    const other = from === this.recorded ? this.prediction?.pane : this.recorded;
    if (!other) return;
    const same = other.locate(slice?.item ?? -1);
    other.emphasis = { chain: same ? [same] : [], selected: same };
    other.scrollTo(other.emphasis.chain);
  }

  private goTo(pane: Pane, slice: Slice | undefined): void {
    if (!slice) return;
    const { view } = this;
    this.select(pane, slice);
    pane.scrollTo([slice]);
    if (slice.end < view.start || slice.start > view.end) view.centre(slice.start);
    // The link that was used is gone, and with it the focus.
    if (document.activeElement === document.body) this.details.parentElement?.focus({ preventScroll: true });
  }

  private zoomTo(slice: Slice): void {
    const around = Math.max(shortestAroundMatch, 2 * length(slice));
    this.view.fit({ start: slice.start - around, end: slice.end + around });
    this.goTo(this.recorded, slice);
  }

  /** Moves the selection along its row or across rows. It starts from the middle of the view. */
  private moveSelection(along: number, across: number): void {
    const { labels } = this.drawing;
    const { pane = this.recorded, slice = pane.emphasis.chain.at(-1) } = this.selection ?? {};
    if (slice && along !== 0) {
      this.goTo(pane, sliceAt(labels, slice.lane, slice.row, slice.index + along));
      return;
    }
    // Rows with nothing in view are passed over, so that the view stays where it is.
    const { view } = this;
    const time = view.time(this.focusX(slice));
    const places = across < 0 ? [...pane.places].reverse() : pane.places;
    const inView = places
      .slice(places.findIndex(({ row }) => row === slice?.row) + 1)
      .flatMap(({ lane, row }) => nearest(labels, lane, row, time) ?? [])
      .find(({ start, end }) => end >= view.start && start <= view.end);
    this.goTo(pane, inView);
  }

  /** The middle of what is in view of a slice, or else of the view. */
  private focusX(slice: Slice | undefined): number {
    const { view } = this;
    const [left, right] = slice ? [Math.max(0, view.x(slice.start)), Math.min(view.width, view.x(slice.end))] : [1, 0];
    return left <= right ? (left + right) / 2 : view.width / 2;
  }

  private zoom(factor: number): void {
    this.view.zoom(factor, this.focusX(this.selection?.slice ?? this.recorded.emphasis.chain.at(-1)));
  }

  private shortcuts(card: HTMLElement): Shortcuts {
    const { view } = this;
    return {
      "w + =": () => this.zoom(1.5),
      "s -": () => this.zoom(1 / 1.5),
      "a d": (key) => view.pan(view.width / (key === "a" ? -8 : 8)),
      "ArrowLeft ArrowRight": (key) => view.pan(view.width / (key === "ArrowLeft" ? -25 : 25)),
      ", .": (key) => this.moveSelection(key === "," ? -1 : 1, 0),
      "ArrowUp ArrowDown": (key) => this.moveSelection(0, key === "ArrowUp" ? -1 : 1),
      f: () => view.fit(this.selection?.slice ?? this.recorded.emphasis.band ?? this.drawing.typical),
      "0": () => view.fit(this.drawing.window),
      "1 2 3 4 5 6 7 8 9": (key) => this.showFinding(this.findings.find(({ card }) => card.number === +key)?.row),
      p: () => this.predict(this.prediction === undefined),
      "/": () => this.search.input.select(),
      Escape: () => {
        this.search.clear();
        this.select(this.recorded, undefined);
        card.focus({ preventScroll: true });
      },
    };
  }

  private redraw(): void {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    const { palette, prediction, drawing, view } = this;
    view.width = Math.max(1, this.recorded.canvas.clientWidth);
    const shared = { matches: this.search.byRow, anchor: prediction?.instance.anchor };
    this.ruler.draw(palette);
    this.recorded.draw(palette, { ...shared, shades: shadeOutside(drawing.shown, drawing.span, "left out") });
    prediction?.pane.draw(palette, { ...shared, shades: prediction.shades });
    const [from, to] = [view.start, view.end].map((time) => Math.round(time - view.origin));
    this.recorded.canvas.setAttribute("aria-label", `From ${from} to ${to} ns`);
  }
}
