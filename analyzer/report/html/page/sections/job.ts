import { type Child, el, section, sized, table, tableRow } from "../dom";
import { count, duration, percent } from "../format";
import { causeChip, causeSwatch, lookSwatch } from "../palette";
import { type Collective, type Device, type ProcessReport, report } from "../report";
import { type Entry, findingCards } from "./findings";
import { headline } from "./verdict";

export interface JobActions {
  showProcess: (process: number) => void;
  showFinding: (process: number, finding: number) => void;
}

function foldedFindings(actions: JobActions): Entry[] {
  return report.findings.flatMap(({ number, onTopOf, relation, process, finding, where, leastGain, mostGain }) => {
    const typical = report.processes[process];
    const own = typical?.findings[finding];
    if (!own) return [];
    const spread =
      percent(leastGain) === percent(mostGain) ? "" : `, from ${percent(leastGain)} to ${percent(mostGain)}`;
    const scope = `on ${where}${spread}${where === typical.name ? "" : `; shown for ${typical.name}`}`;
    return [
      { finding: { ...own, number, onTopOf, relation }, scope, show: () => actions.showFinding(process, finding) },
    ];
  });
}

function meter(bar: HTMLElement, share: number, text = percent(share)): HTMLElement {
  return el("span", "meter", el("span", "track", sized(bar, share)), el("span", "figure", text));
}

function deviceCells(device: Device): Child[] {
  const [cause, share] = Object.entries(device.stalls).sort((a, b) => b[1] - a[1])[0] ?? [];
  return [
    String(device.id),
    meter(lookSwatch("compute", "bar"), device.busy.compute),
    device.busy.collective > 0 && meter(lookSwatch("collective", "bar"), device.busy.collective),
    cause !== undefined && el("span", "meter", causeChip(cause), percent(share ?? 0)),
  ];
}

function ranksTable(actions: JobActions): HTMLElement {
  const byIteration = report.processes.every(({ iterations }) => iterations);
  const pace = (process: ProcessReport): number => (byIteration ? (process.iterations?.median ?? 0) : process.steady);
  const slowest = Math.max(1, ...report.processes.map(pace));
  const rows = report.processes.flatMap((process, index) =>
    process.devices.map((device) => {
      const name = [
        el("button", "plain", process.name),
        report.stragglers.includes(index) && el("span", "chip conditional", "straggler"),
        process.warnings.length > 0 && el("span", "chip", "warnings"),
      ];
      const time = meter(el("span", "bar neutral"), pace(process) / slowest, duration(pace(process)));
      const row = tableRow(name, process.host, time, ...deviceCells(device));
      row.dataset.process = String(index);
      row.addEventListener("click", () => actions.showProcess(index));
      return row;
    }),
  );
  const time = byIteration ? "Median iteration" : "Steady time";
  return table(["Process", "Host", time, "GPU", "Compute", "Collectives", "Largest stall"], rows);
}

function collectiveRow({ name, where, count: calls, total, waiting, remark }: Collective): HTMLTableRowElement {
  return tableRow(
    [el("code", "", name), where && el("span", "muted", ` ${where}`)],
    count(calls),
    duration(total),
    waiting === null ? "unknown" : duration(total - waiting),
    waiting === null ? "unknown" : meter(causeSwatch("collective", "bar"), waiting / (total || 1), duration(waiting)),
    remark && el("span", "muted remark", remark),
  );
}

export function markChosenRank(index: number): void {
  for (const row of document.querySelectorAll<HTMLElement>("[data-process]")) {
    const chosen = row.classList.toggle("chosen", row.dataset.process === String(index));
    const list = row.closest(".table");
    if (!chosen || !list) continue;
    const below = row.offsetTop - list.scrollTop;
    if (below < row.offsetHeight || below > list.clientHeight - row.offsetHeight) {
      list.scrollTop = row.offsetTop - list.clientHeight / 2;
    }
  }
}

export function jobOverview(actions: JobActions): Child {
  const typical = report.processes[report.findings[0]?.process ?? 0];
  const whose =
    !report.straggler && el("p", "muted", `As for ${typical?.name}. Each process has its own verdict below.`);
  const collectives = ["Collective", "Calls", "Time", "Transfer", "Waiting for a late peer", ""];
  return [
    el("section", "verdict", el("div", "", headline("h1", report.straggler || (typical?.verdict ?? "")), whose)),
    section("findings", "Findings", "Across the job, largest gain first", findingCards(foldedFindings(actions))),
    section("ranks", report.oneRun ? "Ranks" : "Processes", "Choose one to see it below", ranksTable(actions)),
    report.collectives.length > 0 &&
      section(
        "collectives",
        "Collectives",
        "Means over the ranks that take part",
        table(collectives, report.collectives.map(collectiveRow)),
      ),
  ];
}
