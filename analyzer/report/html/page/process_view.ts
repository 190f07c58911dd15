import { el, fill, withAttributes } from "./dom";
import type { Interval } from "./drawing";
import { findingsOf, type ProcessReport, report } from "./report";
import { iterationChart, occupancyChart } from "./sections/charts";
import { layOut } from "./sections/layout";
import { notice } from "./sections/words";
import { Timeline } from "./timeline/timeline";
import { unpackDrawing } from "./unpack";

function processPicker(index: number, choose: (index: number) => void): HTMLElement {
  const options = report.processes.map(({ name }) => el("option", "", name));
  const picker = withAttributes(el("select", "", options), { id: "picker" });
  picker.selectedIndex = index;
  picker.addEventListener("change", () => {
    choose(picker.selectedIndex);
    document.getElementById("picker")?.focus();
  });
  return el("label", "picker", el("span", "muted", "The rest of this page is about"), picker);
}

/** All that is shown of one process. Its words appear at once, and its timeline and charts once they are unpacked. */
export class ProcessView {
  readonly element: HTMLElement;
  readonly loaded: Promise<Timeline | undefined>;
  private readonly closing = new AbortController();
  private readonly timelineHolder = el("div", "", el("p", "card placeholder", "Unpacking the timeline…"));
  private readonly chartsHolder = el("div", "charts");

  /** `choose` is given where the process is one of several. */
  constructor(
    readonly index: number,
    private readonly process: ProcessReport,
    choose?: (index: number) => void,
  ) {
    const blocks = layOut(process.blocks, {
      member: choose && process.name,
      timeline: this.timelineHolder,
      charts: this.chartsHolder,
      showFinding: ({ row }) => this.showFinding(row),
      showProcess: (other) => choose?.(other),
    });
    this.element = el("div", choose ? "member" : "", choose && processPicker(index, choose), blocks);
    this.loaded = this.load().catch((error: unknown) => {
      fill(this.timelineHolder, notice("Warning:", `The timeline cannot be read. Was this file cut short? (${error})`));
      return undefined;
    });
  }

  async showFinding(row: number): Promise<void> {
    const timeline = await this.loaded;
    timeline?.showFinding(row);
    timeline?.reveal();
  }

  close(): void {
    this.closing.abort();
  }

  private async load(): Promise<Timeline | undefined> {
    if (!this.element.contains(this.timelineHolder)) return undefined;
    const drawing = await unpackDrawing(this.index);
    if (this.closing.signal.aborted) return undefined;
    const timeline = new Timeline(findingsOf(this.process), drawing, this.closing.signal);
    const show = (interval: Interval): void => {
      timeline.showInterval(interval);
      timeline.reveal();
    };
    fill(this.timelineHolder, timeline.element);
    fill(this.chartsHolder, occupancyChart(drawing, show), iterationChart(drawing, show));
    return timeline;
  }
}
