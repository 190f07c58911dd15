import { el, fill } from "./dom";
import { ProcessView } from "./process_view";
import { report } from "./report";
import { markChosenProcess } from "./sections/figures";
import { layOut } from "./sections/layout";
import { themeButton } from "./theme";

const isJob = report.processes.length > 1;
const processHolder = el("div");
let current: ProcessView | undefined;

function showProcess(index: number): ProcessView | undefined {
  const process = report.processes[index];
  if (!process || current?.index === index) return current;
  current?.close();
  current = new ProcessView(index, process, isJob ? showProcess : undefined);
  // Holding the height keeps the page from jumping while the new timeline unpacks.
  processHolder.style.minHeight = `${processHolder.offsetHeight}px`;
  fill(processHolder, current.element);
  current.loaded.then(() => processHolder.style.removeProperty("min-height"));
  markChosenProcess(index);
  return current;
}

document.title = `whywait: ${report.title}`;
document.body.append(
  el(
    "header",
    "",
    el("span", "wordmark", "why", el("b", "", "wait")),
    el("span", "subject", report.title),
    themeButton(),
  ),
  el(
    "main",
    "",
    layOut(report.job, {
      showProcess: (index) => showProcess(index)?.element.scrollIntoView(),
      showFinding: ({ process, row }) => showProcess(process)?.showFinding(row),
    }),
    processHolder,
  ),
);
showProcess(report.first);
