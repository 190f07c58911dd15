import { type Child, el, section, svg } from "../dom";
import { type Drawing, type Interval, length } from "../drawing";
import { count, duration, moment, roundStep } from "../format";
import { lookNames } from "../palette";

type Show = (interval: Interval) => void;

/** A plot that stretches to its box, with y upwards from 0 to 1. */
function plot(className: string, width: number, name: string, ...marks: Child[]): SVGElement {
  const frame = { class: className, viewBox: `0 0 ${width} 1`, preserveAspectRatio: "none", role: "img" };
  return svg("svg", { ...frame, "aria-label": name }, svg("g", { transform: "matrix(1 0 0 -1 0 1)" }, marks));
}

export function occupancyPlot(shares: number[], look: keyof typeof lookNames): SVGElement {
  const steps = shares.map((share) => `V${share > 0 ? Math.max(share, 0.04) : 0}h1`).join("");
  const area = svg("path", { d: `M0 0${steps}V0z`, fill: `var(--${look})` });
  return plot("area", shares.length, `${lookNames[look]} occupancy over time`, area);
}

function axis(labels: string[]): HTMLElement {
  const marks = labels.map((label) => el("span", "", label));
  return el("div", "axis", marks);
}

export function occupancyChart({ steady, occupancy }: Drawing, show: Show): HTMLElement {
  const at = (share: number): number => steady.start + share * length(steady);
  const several = occupancy.some(({ gpu }) => gpu !== occupancy[0]?.gpu);
  const rows = occupancy.map(({ gpu, name, busy, look, shares }) => {
    const area = occupancyPlot(shares, look);
    area.addEventListener("click", ({ clientX }) => {
      const box = area.getBoundingClientRect();
      const share = (clientX - box.left) / box.width;
      show({ start: at(share - 0.02), end: at(share + 0.02) });
    });
    return [el("span", "engine", several && `${gpu} `, name, " ", el("span", "muted", busy)), area];
  });
  const times = axis([0, 0.5, 1].map((share) => (share > 0 ? duration(share * length(steady)) : "0")));
  const card = el("div", "card occupancy", rows, el("span"), times);
  card.style.gridTemplateRows = `repeat(${rows.length}, 1fr) auto`;
  return section("occupancy", "Occupancy over time", "how much of each moment these run, from 0 to 100%", card);
}

export function iterationChart({ iterations }: Drawing, show: Show): Child {
  if (!iterations || iterations.bars.length < 2) return null;
  const { bars, perBar } = iterations;
  const step = roundStep(iterations.worst / 8);
  const top = 2 * step * Math.max(1, Math.ceil(iterations.worst / step / 2));
  // A few iterations are not stretched into slabs.
  const slots = Math.max(bars.length, 6);
  const gap = bars.length > 120 ? 0 : 0.25;
  const marks = bars.map(({ number, when }, index) => {
    const shape = { x: index + gap / 2, width: 1 - gap, height: length(when) / top };
    const bar = svg("rect", shape, svg("title", {}, `Iteration ${count(number)}: ${duration(length(when))}`));
    bar.addEventListener("click", () => show(when));
    return bar;
  });
  const median = svg("path", { class: "median", d: `M0 ${iterations.median / top}H${slots}` });
  const numbers = axis(["1", count(iterations.count)]);
  numbers.style.width = `${(100 * bars.length) / slots}%`;
  const card = el(
    "div",
    "card iterations",
    axis([top, top / 2, 0].map((time) => moment(time, step))),
    plot(gap > 0 ? "bars" : "bars dense", slots, "Time per iteration", marks, median),
    el("span"),
    numbers,
    perBar > 1 && el("p", "muted", `Each bar is the slowest of ${count(perBar)} iterations.`),
  );
  const remark = `median ${duration(iterations.median)} (dashed), worst ${duration(iterations.worst)}`;
  return section("iterations", "Time per iteration", remark, card);
}
