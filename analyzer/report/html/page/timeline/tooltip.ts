import { el, fill, withAttributes } from "../dom";
import { tooltipContent } from "./details";
import type { Slice } from "./slices";

/** Describes the slice under the pointer, for only as long as that stays there. */
export class Tooltip {
  readonly element = withAttributes(el("div", "tooltip"), { hidden: "" });

  constructor(signal: AbortSignal) {
    for (const event of ["scroll", "keydown", "blur", "resize", "pointerdown"]) {
      addEventListener(event, () => this.hide(), { capture: true, signal });
    }
  }

  show(slice: Slice, x: number, y: number): void {
    const { element } = this;
    element.hidden = false;
    fill(element, tooltipContent(slice));
    const left = Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - element.offsetWidth - 8));
    const below = y + 18 + element.offsetHeight < innerHeight;
    element.style.translate = `${left}px ${below ? y + 18 : y - 10 - element.offsetHeight}px`;
  }

  hide(): void {
    this.element.hidden = true;
  }
}
