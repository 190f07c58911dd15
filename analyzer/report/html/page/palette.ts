import { el } from "./dom";
import type { Look } from "./drawing";

/** Strokes on a tile of 8 by 8 pixels. */
const textures = {
  rising: "M-2 2l4-4M0 8l8-8M6 10l4-4",
  falling: "M-2 6l4 4M0 0l8 8M6-2l4 4",
  crossed: "M0 0l8 8M0 8l8-8",
  upright: "M2 0v8M6 0v8",
  level: "M0 2h8M0 6h8",
  dotted: "M2 2h.4M6 6h.4",
};
const strokeWidth = 1.3;

/** Too many causes for colour alone: the colour gives the kind of wait, and the texture the cause within it. */
const causeStyles: Record<string, [string, keyof typeof textures]> = {
  host_sync: ["blocked", "rising"],
  pageable_copy: ["blocked", "falling"],
  allocation: ["blocked", "crossed"],
  module_load: ["blocked", "upright"],
  queue_full: ["blocked", "level"],
  driver_lock: ["blocked", "dotted"],
  launch_overhead: ["busy", "upright"],
  small_copies: ["busy", "falling"],
  host_work: ["busy", "dotted"],
  host_callback: ["busy", "crossed"],
  stream_order: ["ordered", "level"],
  event_wait: ["ordered", "rising"],
  default_stream: ["ordered", "crossed"],
  copying: ["ordered", "falling"],
  redundant_copy: ["ordered", "upright"],
  interference: ["held", "level"],
  collective: ["ordered", "dotted"],
  sm_capacity: ["held", "rising"],
  copy_engine: ["held", "falling"],
  shared_channel: ["held", "crossed"],
  context_switch: ["held", "upright"],
  page_faults: ["held", "dotted"],
  dispatch: ["other", "level"],
  tracer: ["other", "falling"],
  unknown: ["other", "crossed"],
};

export const lookNames: Record<Look, string> = {
  compute: "kernel",
  collective: "collective",
  h2d: "upload (H2D)",
  d2h: "download (D2H)",
  peer: "peer copy",
  d2d: "device copy",
  memset: "memset",
  call: "CUDA call",
  mpi: "MPI call",
  range: "range",
  wait: "wait",
};

function styleOf(cause: string): { variable: string; path: string } {
  const [kind, texture] = causeStyles[cause] ?? ["other", "dotted"];
  return { variable: `--${kind}`, path: textures[texture] };
}

export function causeSwatch(cause: string, className = "swatch"): HTMLElement {
  const { variable, path } = styleOf(cause);
  const tile = `<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><path d="${path}" stroke="#000" stroke-width="${strokeWidth}" stroke-linecap="round"/></svg>`;
  const swatch = el("span", `${className} textured`);
  swatch.style.color = `var(${variable})`;
  swatch.style.setProperty("--texture", `url("data:image/svg+xml,${encodeURIComponent(tile)}")`);
  return swatch;
}

export function lookSwatch(look: Look, className = "swatch"): HTMLElement {
  const swatch = el("span", className);
  swatch.style.background = `var(--${look})`;
  return swatch;
}

/** The parts of the critical path take the colours of what they mostly are. */
const paintedAs: Record<string, string> = {
  sms: "compute",
  link: "h2d",
  collectives: "collective",
  launches: "launch_overhead",
  waits: "host_sync",
  neutral: "call",
  good: "compute",
};

export function swatch(paint: string, className = "swatch"): HTMLElement {
  const key = paintedAs[paint] ?? paint;
  return key in lookNames ? lookSwatch(key as Look, className) : causeSwatch(key, className);
}

export const causeChip = (cause: string): HTMLElement => el("span", "chip", causeSwatch(cause), el("code", "", cause));

export interface Ink {
  colour: string;
  text: string;
  texture: CanvasPattern | null;
}

/** The style sheet's colours, for a canvas. Make a new one when the theme changes. */
export class Palette {
  private readonly style = getComputedStyle(document.documentElement);
  private readonly inks = new Map<string, Ink>();
  readonly surface = this.value("--surface");
  readonly text = this.value("--text");
  readonly muted = this.value("--muted");
  readonly good = this.value("--good");
  readonly line = this.value("--line");
  readonly faint = this.value("--faint");
  readonly font = `11px ${this.value("--mono")}`;

  ink(look: Look, cause: string | null): Ink {
    const key = cause === null ? look : `wait ${cause}`;
    const ink = this.inks.get(key) ?? (cause === null ? this.solid(look) : this.textured(cause));
    this.inks.set(key, ink);
    return ink;
  }

  private value(variable: string): string {
    return this.style.getPropertyValue(variable).trim();
  }

  private solid(look: Look): Ink {
    return { colour: this.value(`--${look}`), text: this.value(`--on-${look}`) || this.text, texture: null };
  }

  private textured(cause: string): Ink {
    const { variable, path } = styleOf(cause);
    const colour = this.value(variable);
    const side = Math.round(8 * devicePixelRatio);
    const tile = new OffscreenCanvas(side, side);
    const pen = tile.getContext("2d");
    if (!pen) return { colour, text: this.text, texture: null };
    pen.scale(side / 8, side / 8);
    pen.fillStyle = pen.strokeStyle = colour;
    pen.globalAlpha = 0.14;
    pen.fillRect(0, 0, 8, 8);
    pen.globalAlpha = 0.75;
    pen.lineWidth = strokeWidth;
    pen.lineCap = "round";
    pen.stroke(new Path2D(path));
    const texture = pen.createPattern(tile, "repeat");
    texture?.setTransform(new DOMMatrix().scale(8 / side));
    return { colour, text: this.text, texture };
  }
}
