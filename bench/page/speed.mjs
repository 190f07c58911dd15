// node bench/page/speed.mjs [--build DIR] [--runs N] [TRACE...]
// Measures the page's size, the time to open it and its frame rate while panning. Without a TRACE it simulates one
// of a million operations. Exits with 1 if a figure is over its limit.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launchBrowser, missingBrowser, timelineDrawn } from "../../tests/page/browser.mjs";

const most = { megabytes: 25, openSeconds: 3, frameMilliseconds: 34 };
const framesPerZoom = 40;

const { values: options, positionals: traces } = parseArgs({
  allowPositionals: true,
  options: {
    build: { type: "string", default: fileURLToPath(new URL("../../build", import.meta.url)) },
    runs: { type: "string", default: "3" },
  },
});

/** @type {(values: number[], share: number) => number} */
const quantile = (values, share) => [...values].sort((a, b) => a - b)[Math.floor(share * (values.length - 1))];

/**
 * Runs in the page: pans once a frame, from the whole window down to single slices, and gives the frames' lengths.
 * @param {number} frames
 * @returns {Promise<number[]>}
 */
async function panAtEachZoom(frames) {
  const [card, canvas] = [document.querySelector(".timeline"), document.querySelector(".pane canvas")];
  const press = (key) => card.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const frame = () => new Promise((done) => requestAnimationFrame(() => done(performance.now())));
  const lengths = [];
  card.scrollIntoView();
  press("0");
  for (const zoomSteps of [1, 5, 5, 5, 5, 5]) {
    for (let step = 0; step < zoomSteps; step++) press("w");
    for (let at = 0, last = await frame(); at < frames; at++) {
      canvas.dispatchEvent(new WheelEvent("wheel", { deltaX: at < frames / 2 ? -9 : 9 }));
      const now = await frame();
      lengths.push(now - last);
      last = now;
    }
  }
  return lengths;
}

/** @type {(trace: string, file: string) => Promise<boolean>} */
async function measure(trace, file) {
  execFileSync(join(options.build, "bin/whywait"), ["report", trace, "--format", "html", "-o", file]);
  const [opens, frames] = [[], []];
  let leftOut = "";
  for (let run = 0; run < Number(options.runs); run++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    const start = performance.now();
    await page.goto(pathToFileURL(file).href);
    await timelineDrawn(page);
    opens.push((performance.now() - start) / 1000);
    frames.push(...(await page.evaluate(panAtEachZoom, framesPerZoom)));
    leftOut = (await page.locator(".left-out").allInnerTexts()).join(" ").match(/holds .*?\)/)?.[0] ?? "complete";
    await page.close();
  }
  const [megabytes, open, slow] = [statSync(file).size / 1e6, quantile(opens, 0.5), quantile(frames, 0.95)];
  const met = megabytes < most.megabytes && open < most.openSeconds && slow < most.frameMilliseconds;
  const panning = `${quantile(frames, 0.5).toFixed(0)} ms, ${slow.toFixed(0)} ms`;
  const cells = [basename(trace), `${megabytes.toFixed(1)} MB`, `${open.toFixed(2)} s`, panning, leftOut];
  console.log(`| ${cells.join(" | ")} | ${met ? "within" : "OVER"} |`);
  return met;
}

if (missingBrowser) throw new Error(missingBrowser);
const scratch = mkdtempSync(join(tmpdir(), "whywait-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
if (traces.length === 0) {
  traces.push(join(scratch, "simulated-1m.sqlite"));
  execFileSync(join(options.build, "bench/simulate_trace"), [traces[0], "1000000"]);
}
const browser = await launchBrowser();
console.log("| Trace | Page | Timeline drawn after | Frame: median, 95th percentile | Timeline | Limits |");
console.log("|---|---|---|---|---|---|");
for (const trace of traces) {
  if (!(await measure(trace, join(scratch, "report.html")))) process.exitCode = 1;
}
await browser.close();
