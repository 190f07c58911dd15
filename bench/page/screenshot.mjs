// node bench/page/screenshot.mjs: writes docs/images/report.png, from the recording of the halo sample.
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchBrowser, missingBrowser, timelineDrawn } from "../../tests/page/browser.mjs";
import { recording, report } from "../../tests/page/traces.mjs";

if (missingBrowser) throw new Error(missingBrowser);
const width = 1100;
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width, height: 1700 } });
await page.goto(pathToFileURL(report(recording("halo.slow"), "html")).href);
await timelineDrawn(page);
await page.getByRole("switch").check();
await page.waitForTimeout(500); // For the switch to come to rest.
const { y, height } = await page.locator(".timeline").boundingBox();
const path = fileURLToPath(new URL("../../docs/images/report.png", import.meta.url));
await page.screenshot({ path, clip: { x: 0, y: 0, width, height: y + height + 8 } });
await browser.close();
