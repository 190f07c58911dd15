import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { colourAt, pageTest, pointAt, variable } from "./pages.mjs";
import { report, simulated } from "./traces.mjs";

const file = report(simulated({}), "html");
const waitColours = ["--blocked", "--busy", "--ordered", "--held", "--other"];
const workColours = ["compute", "collective", "h2d", "d2h", "peer", "d2d", "memset", "call", "mpi", "range"];

const linear = (channel) => (channel <= 10 ? channel / 3294.6 : ((channel / 255 + 0.055) / 1.055) ** 2.4);
const channels = (hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
const mix = (weights, values) => weights.reduce((sum, weight, at) => sum + weight * values[at], 0);

function contrast(...colours) {
  const [dark, light] = colours
    .map((hex) => mix([0.2126, 0.7152, 0.0722], channels(hex).map(linear)))
    .sort((a, b) => a - b);
  return (light + 0.05) / (dark + 0.05);
}

/** CIELAB, in which a distance of about 2 is just noticeable. */
function lab(rgb) {
  const toXyz = [
    [0.4339, 0.3762, 0.1899],
    [0.2126, 0.7152, 0.0722],
    [0.0177, 0.1095, 0.8728],
  ];
  const [x, y, z] = toXyz.map((weights) => Math.cbrt(mix(weights, rgb.map(linear))));
  return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}

/** The colours as Chromium shows them to someone with this deficiency. */
async function seen(page, type, names) {
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setEmulatedVisionDeficiency", { type });
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 10 * names.length, height: 10 } });
  await session.detach();
  return page.evaluate(
    async ([bytes, names]) => {
      const pen = new OffscreenCanvas(100, 10).getContext("2d");
      pen.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
      return names.map((_, at) => [...pen.getImageData(10 * at + 5, 5, 1, 1).data.slice(0, 3)]);
    },
    [[...picture], names],
  );
}

pageTest("the theme follows the system, and its button swaps it, timeline included", async (open) => {
  const page = await open(file, { colorScheme: "dark" });
  await page.getByLabel("Whole run").click();
  const kernel = async () => colourAt(page, await pointAt(page, "stream 7", 2_270e3));
  const [darkPage, darkKernel] = [await variable(page, "--page"), await kernel()];
  assert.ok(contrast(darkPage, "#000000") < 1.5);
  await page.getByLabel("Light or dark").click();
  assert.ok(contrast(await variable(page, "--page"), "#ffffff") < 1.5);
  assert.notEqual(await kernel(), darkKernel);
  assert.equal(await kernel(), await variable(page, "--compute"));
});

pageTest("text is legible, and the kinds of wait stay apart under colour blindness", async (open) => {
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(file, { colorScheme });
    const pairs = ["--text", "--muted", "--accent", "--good", "--caution"].map((ink) => [ink, "--page"]);
    for (const [ink, ground] of [...pairs, ...workColours.map((look) => [`--on-${look}`, `--${look}`])]) {
      const ratio = contrast(
        (await variable(page, ink)) || (await variable(page, "--text")),
        await variable(page, ground),
      );
      assert.ok(ratio >= 4.5, `${colorScheme}: ${ink} on ${ground} has a contrast of ${ratio}`);
    }
    await page.evaluate((names) => {
      const stops = names.map((name, at) => `var(${name}) ${10 * at}px ${10 * at + 10}px`);
      document.body.replaceChildren();
      document.documentElement.style.cssText = `height: 100%; background: linear-gradient(90deg, ${stops})`;
    }, waitColours);
    for (const type of ["none", "protanopia", "deuteranopia", "tritanopia"]) {
      const colours = (await seen(page, type, waitColours)).map(lab);
      for (const [at, colour] of colours.entries()) {
        for (const [before, other] of colours.slice(0, at).entries()) {
          const apart = Math.hypot(...colour.map((value, axis) => value - other[axis]));
          assert.ok(
            apart >= 20,
            `${colorScheme}, ${type}: ${waitColours[before]} and ${waitColours[at]} are ${apart} apart`,
          );
        }
      }
    }
  }
});

pageTest("every cause has a colour and texture of its own", async (open) => {
  const page = await open(file);
  const { causes } = JSON.parse(await page.textContent("#report"));
  const palette = readFileSync(new URL("../../analyzer/report/html/page/palette.ts", import.meta.url), "utf8");
  const styles = causes.map(({ key }) => palette.match(new RegExp(`\\b${key}: (\\[.*\\])`))[1]);
  assert.equal(new Set(styles).size, causes.length);
});
