import { type Child, el, sized } from "../dom";
import { swatch } from "../palette";
import type { Bars, Cell, Table } from "../report";

const track = (paint: string, share: number): HTMLElement => el("span", "track", sized(swatch(paint, "bar"), share));

export function barChart({ title, remark, rows }: Bars): Child {
  const lines = rows.map(({ label, note, paint, share, figure }) => {
    const words = el("span", "words", el("span", "", label), " ", el("span", "muted", note));
    return el("div", "share", words, track(paint, share), el("span", "figure", figure));
  });
  return [el("h3", "", title, " ", el("span", "muted", remark)), lines];
}

function cellContent({ text, share, paint }: Cell): Child {
  return share === null ? text : el("span", "meter", track(paint, share), el("span", "figure", text));
}

export function table({ columns, rows, processes }: Table, showProcess: (process: number) => void): HTMLElement {
  const lines = rows.map((cells, at) => {
    const process = processes[at];
    const contents = cells.map(cellContent);
    if (process !== undefined) contents[0] = el("button", "plain", contents[0]);
    const line = el("tr", "", ...contents.map((content) => el("td", "", content)));
    if (process === undefined) return line;
    line.dataset.process = String(process);
    line.addEventListener("click", () => showProcess(process));
    return line;
  });
  const headings = columns.map((title) => el("th", "", title));
  return el("div", "table", el("table", "", el("thead", "", el("tr", "", headings)), el("tbody", "", lines)));
}

export function markChosenProcess(index: number): void {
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
