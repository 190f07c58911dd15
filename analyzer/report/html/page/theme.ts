import { button, icon } from "./dom";

/** Sent to the document once the colours have changed. */
export const themeChanged = "themechange";

function setTheme(dark: boolean): void {
  document.documentElement.classList.toggle("dark", dark);
  document.dispatchEvent(new Event(themeChanged));
}

/** The theme follows the system's, and this button swaps it. */
export function themeButton(): HTMLElement {
  const system = matchMedia("(prefers-color-scheme: dark)");
  setTheme(system.matches);
  system.addEventListener("change", () => setTheme(system.matches));
  const swap = (): void => setTheme(!document.documentElement.classList.contains("dark"));
  return button("square", icon("M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z"), swap, "Light or dark");
}
