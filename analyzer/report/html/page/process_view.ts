import { el, fill, section, withAttributes } from "./dom";
import type { Interval } from "./drawing";
import { type ProcessReport, report } from "./report";
import { iterationChart, occupancyChart } from "./sections/charts";
import { deviceSection } from "./sections/devices";
import { findingsSection } from "./sections/findings";
import { limitsSection, notices, verdictSection } from "./sections/verdict";
import { Timeline } from "./timeline/timeline";
import { unpackDrawing } from "./unpack";

function processPicker(index: number, choose: (index: number) => void): HTMLElement {
  const options = report.processes.map(({ name }) => el("option", "", name));
  const picker = withAttributes(el("select", "", options), { id: "picker", "aria-label": "Process" });
  picker.selectedIndex = index;
  picker.addEventListener("change", () => {
    choose(picker.selectedIndex);
    document.getElementById("picker")?.focus();
  });
  return el("div", "picker", picker, el("span", "muted", report.processes[index]?.title));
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
    this.element = el(
      "div",
      choose ? "member" : "",
      choose && processPicker(index, choose),
      notices(process.warnings),
      verdictSection(process, choose ? "h2" : "h1"),
      findingsSection(process, (finding) => this.showFinding(finding), choose !== undefined),
      section("timeline", "Timeline", "Times count from the start of the window", this.timelineHolder),
      this.chartsHolder,
      process.devices.map(deviceSection),
      limitsSection(process),
    );
    this.loaded = this.load().catch((error: unknown) => {
      fill(this.timelineHolder, notices([`The timeline cannot be read. Was this file cut short? (${error})`]));
      return undefined;
    });
  }

  async showFinding(finding: number): Promise<void> {
    const timeline = await this.loaded;
    timeline?.showFinding(finding);
    timeline?.reveal();
  }

  close(): void {
    this.closing.abort();
  }

  private async load(): Promise<Timeline | undefined> {
    const drawing = await unpackDrawing(this.index);
    if (this.closing.signal.aborted) return undefined;
    const timeline = new Timeline(this.process, drawing, this.closing.signal);
    const show = (interval: Interval): void => {
      timeline.showInterval(interval);
      timeline.reveal();
    };
    fill(this.timelineHolder, timeline.element);
    fill(this.chartsHolder, occupancyChart(this.process, drawing, show), iterationChart(this.process, drawing, show));
    return timeline;
  }
}
