import { roundStep } from "../format";
import type { Viewport } from "./viewport";

export function penOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser has no canvas");
  return pen;
}

/** Sizes and clears the canvas, for drawing in CSS pixels. */
export function prepare(pen: CanvasRenderingContext2D, width: number, height: number, font: string): void {
  const { canvas } = pen;
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) {
    [canvas.width, canvas.height] = [across, down];
    canvas.style.height = `${height}px`;
  }
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = font;
}

/** Round moments in view, far enough apart to be labelled. */
export function ticks(view: Viewport): { step: number; times: number[] } {
  const step = roundStep(110 * view.grain);
  const first = Math.ceil((view.start - view.origin) / step);
  const count = Math.floor((view.end - view.origin) / step) - first + 1;
  return { step, times: Array.from({ length: count }, (_, at) => view.origin + (first + at) * step) };
}
