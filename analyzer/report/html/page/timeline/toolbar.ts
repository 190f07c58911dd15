import { button, el, icon, withAttributes } from "../dom";
import { letter } from "../format";
import type { Finding } from "../report";

export interface ToolbarActions {
  showFinding: (index: number) => void;
  predict: (on: boolean) => void;
  zoom: (factor: number) => void;
  showAll: () => void;
}

export class Toolbar {
  readonly element: HTMLElement;
  readonly predicting = withAttributes(el("input"), { type: "checkbox", role: "switch" });
  private readonly choices: HTMLElement[];

  constructor(findings: Finding[], search: HTMLElement, actions: ToolbarActions) {
    this.choices = findings.map((finding, index) => {
      const together = findings.filter(({ number }) => number === finding.number);
      const name = `${finding.number}${together.length > 1 ? letter(together.indexOf(finding)) : ""}`;
      return button("square", name, () => actions.showFinding(index), `Finding ${name}: ${finding.fix}`);
    });
    this.predicting.addEventListener("change", () => actions.predict(this.predicting.checked));
    this.element = el(
      "div",
      "toolbar",
      findings.length > 0 && [
        el("div", "choices", el("span", "muted", "Finding"), this.choices),
        el("label", "switch", this.predicting, "Predicted after the fix"),
      ],
      search,
      el(
        "div",
        "choices",
        button("square", icon("M3 8h10"), () => actions.zoom(1 / 2), "Zoom out"),
        button("square", icon("M3 8h10M8 3v10"), () => actions.zoom(2), "Zoom in"),
        button("square", icon("M2 3v10M14 3v10M4 8h8M6 6L4 8l2 2M10 6l2 2-2 2"), actions.showAll, "Whole window"),
      ),
    );
  }

  markFinding(index: number): void {
    for (const [at, choice] of this.choices.entries()) choice.setAttribute("aria-pressed", String(at === index));
  }
}
