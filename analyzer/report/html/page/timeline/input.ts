import { el } from "../dom";
import type { Pane } from "./pane";
import type { Slice } from "./slices";
import type { Tooltip } from "./tooltip";
import type { Viewport } from "./viewport";

const leastDrag = 4;
const pixelsPerWheelLine = 20;

/** Keys with spaces between them, and what they do. */
export type Shortcuts = Record<string, (key: string) => void>;

export function listenToKeys(target: HTMLElement, shortcuts: Shortcuts): void {
  target.addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement && event.target.type === "text";
    if (event.ctrlKey || event.metaKey || event.altKey || (typing && event.key !== "Escape")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const shortcut = Object.entries(shortcuts).find(([keys]) => keys.split(" ").includes(key));
    if (!shortcut) return;
    event.preventDefault();
    shortcut[1](key);
  });
}

/** Dragging pans, Ctrl with the wheel (or a pinch on a touchpad) zooms, and the plain wheel is left to the page. */
export function listenToPointer(pane: Pane, view: Viewport, tooltip: Tooltip, select: (slice?: Slice) => void): void {
  const { canvas } = pane;
  let drag: { x: number; moved: boolean } | undefined;
  const hover = (slice: Slice | undefined, x = 0, y = 0): void => {
    canvas.style.cursor = slice ? "pointer" : "";
    slice ? tooltip.show(slice, x, y) : tooltip.hide();
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.clientX, moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) {
      hover(pane.pick(event.offsetX, event.offsetY), event.clientX, event.clientY);
    } else if (drag.moved || Math.abs(event.clientX - drag.x) >= leastDrag) {
      hover(undefined);
      view.pan(drag.x - event.clientX);
      drag = { x: event.clientX, moved: true };
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) select(pane.pick(event.offsetX, event.offsetY));
    drag = undefined;
  });
  canvas.addEventListener("pointercancel", () => {
    drag = undefined;
  });
  canvas.addEventListener("pointerleave", () => hover(undefined));
  canvas.addEventListener("dblclick", (event) => {
    const slice = pane.pick(event.offsetX, event.offsetY);
    if (slice) view.fit(slice);
  });
  const turn = (event: WheelEvent): void => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : pixelsPerWheelLine;
    hover(undefined);
    if (event.ctrlKey || event.metaKey) {
      view.zoom(Math.exp(-0.01 * Math.max(-50, Math.min(50, event.deltaY * unit))), event.offsetX);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan((event.deltaX || event.deltaY) * unit);
    } else {
      return;
    }
    event.preventDefault();
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}

export function shortcutHelp(): HTMLElement {
  const hints: [string[], string][] = [
    [["W", "S"], "zoom (or Ctrl + wheel)"],
    [["A", "D", "←", "→"], "move (or drag)"],
    [[",", ".", "↑", "↓"], "select a neighbour"],
    [["F"], "zoom to the selection"],
    [["0"], "show all"],
    [["1–9"], "finding"],
    [["P"], "prediction"],
    [["/"], "search"],
  ];
  const keys = (names: string[]): HTMLElement[] => names.map((name) => el("kbd", "", name));
  const items = hints.map(([names, does]) => el("span", "", keys(names), does));
  return el("p", "keys muted", items);
}
