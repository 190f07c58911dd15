import { button, el, fill, icon, withAttributes } from "../dom";
import type { Drawing, Row } from "../drawing";
import { count } from "../format";
import { findPassages, markPassage, revealPassage } from "../passages";
import { Matches, wordsOf } from "./matches";
import { locate, type Slice } from "./slices";

const typingPause = 250;

/** Finds slices by what is printed of them, operations by the id that `whywait explain` takes, and else the page's text. */
export class Search {
  readonly element: HTMLElement;
  readonly input = el("input");
  private readonly tally = el("output", "muted");
  private query = "";
  private matches: Matches | undefined;
  private current: Slice | undefined;
  private passages: Element[] = [];
  private passage = 0;

  constructor(
    private readonly drawing: Drawing,
    private readonly host: { from: () => number; changed: () => void; found: (slice: Slice) => void },
  ) {
    withAttributes(this.input, { type: "text", placeholder: "Search any name, line or text", "aria-label": "Search" });
    let timer = 0;
    this.input.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.update(), typingPause);
    });
    this.input.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && this.step(shiftKey ? -1 : 1));
    this.element = el(
      "div",
      "search",
      icon("M11 11l3 3M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9"),
      this.input,
      this.tally,
      button("square", icon("M10 4L6 8l4 4"), () => this.step(-1), "Previous match"),
      button("square", icon("M6 4l4 4-4 4"), () => this.step(1), "Next match"),
    );
  }

  /** The matching slices of each row, while there are any. */
  get byRow(): Map<Row, Row> | undefined {
    return this.matches?.byRow;
  }

  clear(): void {
    this.input.value = "";
    this.update();
  }

  /** Goes to the first match if the query is new, and tells whether it is. */
  private update(): boolean {
    const query = this.input.value.trim().toLowerCase().replace(/\s+/g, " ");
    if (query === this.query) return false;
    const { labels, lanes, operations } = this.drawing;
    const id = Number(/^op(\d+)$/.exec(query)?.[1] ?? Infinity);
    const byId = id < operations ? locate(labels, lanes, id) : undefined;
    this.query = query;
    this.matches = query && !byId ? (this.matching([query]) ?? this.matching(wordsOf(query))) : undefined;
    this.current = byId ?? this.matches?.firstFrom(this.host.from());
    this.passages = query && !this.current ? findPassages(query) : [];
    this.passage = 0;
    this.element.classList.toggle("active", query !== "");
    this.show();
    return true;
  }

  private matching(parts: string[]): Matches | undefined {
    const matches = new Matches(this.drawing, parts);
    return matches.count > 0 ? matches : undefined;
  }

  private step(direction: 1 | -1): void {
    // The page scrolls to a passage only when asked to, so the first Enter does no more than that.
    const unseen = this.passages.length > 0 && !this.passages[this.passage]?.matches(".found");
    if (!this.update() && !unseen) {
      this.current = this.matches?.next(direction, this.current) ?? this.current;
      this.passage = (this.passage + direction + this.passages.length) % this.passages.length;
      this.show();
    }
    const passage = this.passages[this.passage];
    markPassage(passage);
    if (passage) revealPassage(passage);
  }

  private show(): void {
    const { current, matches, passages } = this;
    const place = current
      ? `${count(matches?.numberOf(current) ?? 1)} of ${count(matches?.count ?? 1)}`
      : passages.length > 0 && `${this.passage + 1} of ${count(passages.length)} in the text`;
    fill(this.tally, this.query && (place || "no match"));
    markPassage();
    this.host.changed();
    if (current) this.host.found(current);
  }
}
