import { type Child, el, section, sized } from "../dom";
import { percent } from "../format";
import { causeSwatch } from "../palette";
import { type Device, meaning } from "../report";

const smallestShare = 0.001;

function shareRow(name: Child, remark: string, bars: Child, figure: Child): HTMLElement {
  const words = el("span", "words", name, el("span", "muted", remark));
  return el("div", "share", words, el("span", "track", bars), el("span", "figure", figure));
}

function causeRows(shares: Record<string, number>): Child[] {
  const causes = Object.entries(shares).sort((a, b) => b[1] - a[1]);
  const shown = causes.filter(([cause, share]) => share >= smallestShare || cause === "unknown");
  const rest = causes.filter((entry) => !shown.includes(entry)).map(([cause]) => cause);
  return [
    shown.map(([cause, share]) =>
      shareRow(el("code", "", cause), meaning(cause), sized(causeSwatch(cause, "bar"), share), percent(share)),
    ),
    rest.length > 0 && el("p", "muted", `Under ${percent(smallestShare)} each: ${rest.join(", ")}`),
    causes.length === 0 && el("p", "muted", "None seen."),
  ];
}

function overlapRows(device: Device): Child {
  const rows = device.overlaps.flatMap(({ title, achieved, possible, limitedBy }) => {
    if (achieved === null) return [];
    const bars = [sized(el("span", "bar possible"), possible ?? 0), sized(el("span", "bar achieved"), achieved)];
    const most = el("span", "muted", possible === null ? "" : ` of ${percent(possible)}`);
    return [shareRow(title, limitedBy, bars, [percent(achieved), most])];
  });
  return rows.length > 0 ? rows : el("p", "muted", "Nothing here could overlap.");
}

function panel(title: string, remark: string, rows: Child): HTMLElement {
  return el("div", "", el("h3", "", title, el("span", "muted", remark)), rows);
}

export function deviceSection(device: Device): HTMLElement {
  const stalls = panel("No kernel ran", "share of the window, by cause", causeRows({ unknown: 0, ...device.stalls }));
  const held = panel("Ready, but held", "share of the window", causeRows(device.held));
  const overlap = panel("Overlap", "achieved, of what is possible", overlapRows(device));
  const card = el("div", "card device", stalls, el("div", "stack", held, overlap));
  return section(`gpu-${device.id}`, "Where the time went", device.title, card);
}
