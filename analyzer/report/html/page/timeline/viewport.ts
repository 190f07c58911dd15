import { type Interval, length } from "../drawing";

const shortest = 20;
const margin = 0.04;

/** The stretch of time in view. */
export class Viewport implements Interval {
  start = 0;
  end = 1;
  /** In CSS pixels. */
  width = 1;
  private readonly limits: Interval;

  constructor(
    span: Interval,
    /** The moment from which times are counted for the reader. */
    readonly origin: number,
    private readonly changed: () => void,
  ) {
    this.limits = { start: span.start - margin * length(span), end: span.end + margin * length(span) };
  }

  /** Nanoseconds per pixel. */
  get grain(): number {
    return length(this) / this.width;
  }

  x(time: number): number {
    return (time - this.start) / this.grain;
  }

  time(x: number): number {
    return this.start + x * this.grain;
  }

  fit(interval: Interval): void {
    const size = this.allowed(length(interval) * (1 + 2 * margin));
    this.place((interval.start + interval.end - size) / 2, size);
  }

  centre(time: number): void {
    this.place(time - length(this) / 2, length(this));
  }

  pan(pixels: number): void {
    this.place(this.time(pixels), length(this));
  }

  /** Keeps the moment at `x` where it is. A factor over 1 zooms in. */
  zoom(factor: number, x = this.width / 2): void {
    const size = this.allowed(length(this) / factor);
    this.place(this.time(x) - (size * x) / this.width, size);
  }

  private allowed(size: number): number {
    return Math.max(shortest, Math.min(size, length(this.limits)));
  }

  private place(start: number, size: number): void {
    this.start = Math.max(this.limits.start, Math.min(start, this.limits.end - size));
    this.end = this.start + size;
    this.changed();
  }
}
