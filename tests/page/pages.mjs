// Opens reports as a user would, and works the timeline.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser, missingBrowser, timelineDrawn } from "./browser.mjs";

let context;
after(() => context?.browser().close());

/** A test that is given `open(file, options)`. It fails if a page throws, opens a dialog or asks for anything else. */
export function pageTest(name, body) {
  test(name, { skip: missingBrowser }, async () => {
    context ??= await (await launchBrowser()).newContext({ offline: true });
    const [pages, faults] = [[], []];
    await body(async (file, { drawn = true, width = 1280, colorScheme = "light" } = {}) => {
      const url = pathToFileURL(file).href;
      const page = await context.newPage();
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      pages.push(page);
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
      page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
      page.on("request", (request) => request.url() !== url && faults.push(request.url()));
      await page.goto(url);
      if (drawn) await timelineDrawn(page);
      return page;
    });
    await Promise.all(pages.map((page) => page.close()));
    assert.deepEqual(faults, []);
  });
}

export const text = (page, selector) => page.locator(selector).first().innerText();
export const texts = (page, selector) => page.locator(selector).allInnerTexts();

/** Types a query, and gives the tally once the search has run. */
export async function search(page, query) {
  await page.press(".search input", "Escape");
  await page.fill(".search input", query);
  await page.waitForSelector(".search output:not(:empty)");
  return text(page, ".search output");
}

/** What is in view once the page has been painted, in nanoseconds from the window's start. */
export async function view(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const label = await page.locator(".pane canvas").first().getAttribute("aria-label");
  const [start, end] = label.match(/-?\d+/g).map(Number);
  return { start, end, length: end - start };
}

/** The point of the window at which a lane's first row shows a moment. */
export async function pointAt(page, lane, time, pane = 0) {
  const { start, length } = await view(page);
  const within = page.locator(".pane").nth(pane);
  const name = within.locator(".lane", { hasText: lane }).first();
  await name.scrollIntoViewIfNeeded();
  const [row, canvas] = [await name.boundingBox(), await within.locator("canvas").boundingBox()];
  return { x: canvas.x + (canvas.width * (time - start)) / length, y: row.y + row.height / 2 };
}

/** The colour that the timeline has painted at a point of the window, as "#rrggbb". */
export function colourAt(page, point) {
  return page.evaluate(({ x, y }) => {
    const canvas = document.elementFromPoint(x, y);
    const box = canvas.getBoundingClientRect();
    const [...channels] = canvas
      .getContext("2d")
      .getImageData(x - box.left, y - box.top, 1, 1)
      .data.slice(0, 3);
    return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
  }, point);
}

export const variable = (page, name) =>
  page.evaluate((name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim(), name);

export function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
