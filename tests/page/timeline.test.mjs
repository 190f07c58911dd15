import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertNear, colourAt, pageTest, pointAt, search, text, texts, variable, view } from "./pages.mjs";
import { recording, report, simulated } from "./traces.mjs";

const halo = report(recording("halo.slow"), "html");
const steps = report(simulated({}), "html");

/** A time that the details give after these words. */
async function timeAfter(page, words) {
  const [, value, unit] = (await text(page, ".details")).match(new RegExp(`${words} ([\\d.]+) (\\w+)`));
  return value * { ns: 1, us: 1e3, ms: 1e6, s: 1e9 }[unit];
}

/** Selects the operation that waits in the finding shown, and gives its start and the middle of its wait. */
async function selectWaiter(page) {
  const wait = await timeAfter(page, "where it costs most,");
  await page.locator(".details .link").last().click();
  const start = await timeAfter(page, "at");
  return { start, waiting: start - wait / 2 };
}

pageTest("a finding jumps to its worst instance, with an arrow and both source lines", async (open) => {
  const { sites } = JSON.parse(readFileSync(report(recording("halo.slow"), "json"))).processes[0].findings[0];
  const page = await open(halo);
  assert.deepEqual(
    (await texts(page, ".lane span:first-child")).filter((name) => /stream 1|engine|kernel/.test(name)),
    ["no kernel ran", "stream 13", "stream 14", "H2D engine", "D2H engine"],
  );
  await page.getByLabel("Whole run").click();
  const whole = await view(page);
  await page.click(".change > p");
  assert.ok((await view(page)).length < whole.length / 5);
  const [blocker, waiter] = await texts(page, ".details .link");
  assert.match(blocker, /^interior \(halo\.cu:\d+\)$/);
  assert.ok(waiter.endsWith(`(halo.cu:${sites[0].line})`), waiter);

  const { start } = await selectWaiter(page);
  await page.keyboard.press("1");
  const { x, y } = await pointAt(page, "stream 14", start);
  assert.equal(await colourAt(page, { x: x - 8, y }), await variable(page, "--text"), "the arrow's head");
  await page.keyboard.press("Escape");
  await view(page);
  assert.notEqual(await colourAt(page, { x: x - 8, y }), await variable(page, "--text"));
});

pageTest("a wait is drawn in its cause's colour, and names what it waited for", async (open) => {
  const page = await open(halo);
  const { waiting } = await selectWaiter(page);
  await page.keyboard.press("Escape");
  const { x, y } = await pointAt(page, "stream 14", waiting);
  assert.equal(await colourAt(page, { x, y: y - 7 }), await variable(page, "--held"));
  await page.mouse.move(x, y);
  assert.match(await text(page, ".tooltip"), /sm_capacity\s+\d+ us waiting for free SMs/);
  await page.mouse.click(x, y);
  assert.match(await text(page, ".details"), /held up by interior \(halo\.cu:\d+\)/);
});

pageTest("host code that the GPU waited for has a lane, and is found by its line", async (open) => {
  const trace = recording("torch_sleep.slow");
  const [row] = JSON.parse(readFileSync(report(trace, "json"))).processes[0].host_time;
  const page = await open(report(trace, "html"));
  assert.ok((await texts(page, ".lane span:first-child")).includes("code that the GPU waited for"));
  await search(page, row.label);
  assert.match(await text(page, ".details"), /sleeping/);
});

pageTest("the switch shows the prediction below, where the held operation runs early", async (open) => {
  const page = await open(halo);
  const { waiting } = await selectWaiter(page);
  const id = (await text(page, ".details")).match(/op\d+/)[0];
  await page.getByRole("switch").check();
  const [above, below] = [
    await page.locator(".pane").first().boundingBox(),
    await page.locator(".pane").last().boundingBox(),
  ];
  assert.ok(below.y >= above.y + above.height && below.x === above.x);

  const { x, y } = await pointAt(page, "stream 13", waiting, 1);
  await page.mouse.click(x, y);
  await page.keyboard.press("ArrowDown");
  const found = async () => (await text(page, ".details")).split(/\s/).includes(id);
  for (let back = 0; back < 10 && !(await found()); back++) await page.keyboard.press(",");
  assert.ok(await found());
  assert.ok((await timeAfter(page, "at")) < waiting);
  await page.getByRole("switch").uncheck();
  assert.equal(await page.locator(".pane").count(), 1);
});

pageTest("slices are where the trace has them", async (open) => {
  const page = await open(steps);
  await page.getByLabel("Whole run").click();
  // The window starts about 1 us into the first step; this is the third step's second kernel.
  const { x, y } = await pointAt(page, "stream 7", 2_270e3);
  assert.equal(await colourAt(page, { x, y }), await variable(page, "--compute"));
  await page.mouse.dblclick(x, y);
  assert.match(await text(page, ".details"), /scale\s+100 us · at 2\.2\d ms · op9\s+issued by cudaLaunchKernel/);
  assertNear((await view(page)).length, 108e3, 10);
});

pageTest("the mouse zooms about the pointer and pans", async (open) => {
  const page = await open(steps);
  await page.getByLabel("Whole run").click();
  const before = await view(page);
  const { x, y } = await pointAt(page, "stream 7", 2e6);
  await page.mouse.move(x, y);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  const zoomed = await view(page);
  assert.ok(zoomed.length < 0.7 * before.length);
  assertNear((await pointAt(page, "stream 7", 2e6)).x, x, 2);

  await page.mouse.down();
  await page.mouse.move(x - 100, y, { steps: 2 });
  await page.mouse.up();
  assertNear((await pointAt(page, "stream 7", 2e6)).x, x - 100, 2);
  assertNear((await view(page)).length, zoomed.length, 1);
});

pageTest("the keyboard alone zooms, pans, searches and selects", async (open) => {
  const page = await open(steps);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return view(page);
  };
  await page.focus(".timeline");
  const whole = await press("Escape", "0");
  const zoomed = await press("w", "w");
  assertNear(zoomed.length, whole.length / 2.25, 2);
  assertNear((await press("ArrowRight")).start, zoomed.start + zoomed.length / 25, 2);

  await press("0", "/");
  await page.keyboard.type("SCALE");
  await page.waitForSelector(".search output:not(:empty)");
  assertNear((await press("Enter", "Enter", "Shift+Enter")).length, 5 * 108e3, 10);
  assert.equal(await text(page, ".search output"), "2 of 32");
  assert.match(await text(page, ".details"), /op1\b/);
  await press("Shift+Enter", "Shift+Enter");
  assert.match(await text(page, ".details"), /op31\b/);
  assert.equal(await search(page, "op20"), "1 of 1");
  assert.match(await text(page, ".details"), /op20\b/);

  await page.focus(".timeline");
  await press(".");
  assert.match(await text(page, ".details"), /op21\b/);
  const before = await view(page);
  assert.deepEqual(await press("ArrowUp", "ArrowUp"), before);
  assert.match(await text(page, ".details"), /cudaStreamSynchronize.*was blocked \(host_sync\).*waited for scale/s);
  await page.click(".details .link");
  assert.match(await text(page, ".details"), /op21\b/);
  assert.equal(await search(page, "no such name"), "no match");
});

pageTest("search finds what the page prints, in the timeline where it can", async (open) => {
  const page = await open(halo);
  const printed = [...(await texts(page, ".sites li")), ...(await texts(page, ".details .link"))];
  for (const query of [...printed, "stream 14", "H2D engine", "free SMs", "upload (H2D)"]) {
    assert.match(await search(page, query), /^\d+ of \d+$/, query);
  }
  for (const selector of ["h1", ".change > p", "#limits .sentence", "#gpu-0 h2"]) {
    assert.equal(await search(page, await text(page, selector)), "1 of 1 in the text", selector);
    await page.keyboard.press("Enter");
    assert.equal(await text(page, ".found"), await text(page, selector));
  }
});

pageTest("a tooltip goes away when the page scrolls or a key is pressed", async (open) => {
  const page = await open(steps);
  await page.getByLabel("Whole run").click();
  for (const leave of [() => page.keyboard.press("w"), () => page.evaluate(() => scrollBy(0, 40))]) {
    const { x, y } = await pointAt(page, "stream 7", 3_270e3);
    await page.mouse.move(x, y, { steps: 2 });
    assert.ok(await page.isVisible(".tooltip"));
    await leave();
    await page.waitForSelector(".tooltip", { state: "hidden" });
  }
});

pageTest("work that a fix moves is predicted on its new stream", async (open) => {
  const page = await open(report(recording("one_stream.slow"), "html"));
  await page.getByRole("switch").check();
  const lanes = await texts(page, ".prediction .lane span:first-child");
  assert.deepEqual(lanes.slice(1), ["stream 13", "upload_stream", "download_stream"]);
});
