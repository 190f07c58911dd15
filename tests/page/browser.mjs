// Starts Chromium for the page's tests and its benchmark.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const pagePackage = new URL("../../analyzer/report/html/", import.meta.url);

const chromiumPath =
  process.env.WHYWAIT_TEST_CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((directory) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(directory, name)))
    .find(existsSync);

/** Why no browser can be started, or false. */
export const missingBrowser =
  (!chromiumPath && "no chromium on PATH, and WHYWAIT_TEST_CHROMIUM is not set") ||
  (!existsSync(new URL("node_modules/playwright-core", pagePackage)) && "run `npm ci` in analyzer/report/html");

export function launchBrowser() {
  const { chromium } = createRequire(pagePackage)("playwright-core");
  return chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-gpu", "--disable-quic", "--disable-lcd-text"],
  });
}

/** Resolves once the timeline has been painted. */
export function timelineDrawn(page) {
  return page.waitForSelector(".pane canvas[aria-label]");
}
