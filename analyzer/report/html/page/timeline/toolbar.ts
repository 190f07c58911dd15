import { button, el, icon, withAttributes } from "../dom";
import type { Finding } from "../report";

export interface ToolbarActions {
  showFinding: (row: number) => void;
  predict: (on: boolean) => void;
  zoom: (factor: number) => void;
  showAll: () => void;
}

export class Toolbar {
  readonly element: HTMLElement;
  readonly predicting = withAttributes(el("input"), { type: "checkbox", role: "switch" });
  private readonly choices = new Map<number, HTMLElement>();

  constructor(findings: Finding[], search: HTMLElement, actions: ToolbarActions) {
    for (const { name, row, fix } of findings) {
      this.choices.set(
        row,
        button("square", name, () => actions.showFinding(row), `Finding ${name}: ${fix}`),
      );
    }
    this.predicting.addEventListener("change", () => actions.predict(this.predicting.checked));
    this.element = el(
      "div",
      "toolbar",
      findings.length > 0 && [
        el("div", "choices", el("span", "muted", "Finding"), [...this.choices.values()]),
        el("label", "switch", this.predicting, "Predicted after the fix"),
      ],
      search,
      el(
        "div",
        "choices",
        button("square", icon("M3 8h10"), () => actions.zoom(1 / 2), "Zoom out"),
        button("square", icon("M3 8h10M8 3v10"), () => actions.zoom(2), "Zoom in"),
        button("square", icon("M2 3v10M14 3v10M4 8h8M6 6L4 8l2 2M10 6l2 2-2 2"), actions.showAll, "Whole run"),
      ),
    );
  }

  markFinding(shown: number): void {
    for (const [row, choice] of this.choices) choice.setAttribute("aria-pressed", String(row === shown));
  }
}
