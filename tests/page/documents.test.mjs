// The pages that have no timeline.
import assert from "node:assert/strict";
import { pageTest, text, texts } from "./pages.mjs";
import { bundledPage, recording, report } from "./traces.mjs";

const [slow, fixed] = [recording("halo.slow"), recording("halo.fixed")];

pageTest("a diff has its outcome as the headline, its tables and its findings", async (open) => {
  const page = await open(bundledPage("diff", slow, fixed), { drawn: false });
  assert.match(await text(page, "h1"), /^Faster: /);
  assert.deepEqual(await texts(page, "th:first-child"), ["overlap achieved", "stalls per step, as traced"]);
  assert.match(await text(page, "#changes"), /Gone: .*higher priority/);
});

pageTest("a check marks only what is broken", async (open) => {
  const broken = await open(bundledPage("check", slow, "--baseline", fixed), { drawn: false });
  assert.match((await texts(broken, ".notice.bad")).join("\n"), /^FAIL +baseline: .*\nFailed: 1 of/);
  const kept = await open(bundledPage("check", fixed, "--baseline", slow), { drawn: false });
  assert.deepEqual(await texts(kept, ".notice"), []);
  assert.match(await text(kept, ".good"), /^Passed: /);
});

pageTest("a saved result has its findings, and offers no timeline", async (open) => {
  const page = await open(bundledPage("report", report(slow, "json")), { drawn: false });
  assert.match(await text(page, ".finding h3"), /higher priority/);
  await page.click(".finding h3 button");
  assert.equal(await page.locator("button.show, .timeline").count(), 0);
});
