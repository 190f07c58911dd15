import assert from "node:assert/strict";
import { readFileSync, statSync, truncateSync } from "node:fs";
import { timelineDrawn } from "./browser.mjs";
import { assertNear, pageTest, search, text, texts, view } from "./pages.mjs";
import { asJob, hostileName, oversizedJob, recording, report, simulated } from "./traces.mjs";

pageTest("it opens on the verdict and the findings of the JSON result", async (open) => {
  for (const name of ["halo.slow", "stacked.slow", "full_gpu.slow"]) {
    const { verdict, findings } = JSON.parse(readFileSync(report(recording(name), "json"))).processes[0];
    const page = await open(report(recording(name), "html"));
    assert.ok(JSON.stringify(verdict).includes(await text(page, "h1")));
    assert.deepEqual(
      (await texts(page, ".finding h3")).map((title) => title.replace(/^[a-z]\) /, "")),
      findings.map(({ fix }) => fix),
    );
    const first = await page
      .locator(findings.length > 0 ? ".gain" : "#findings .sentence")
      .first()
      .boundingBox();
    assert.ok(first.y + first.height < 800, "without scrolling");
  }
});

pageTest("each finding's safety stands beside its headline, and alternatives name each other", async (open) => {
  const page = await open(report(recording("allocation.slow"), "html"));
  const labels = await texts(page, ".finding .title .chip:last-child");
  assert.deepEqual(labels, ["no shared data seen", "keeps every ordering"]);
  assert.match((await texts(page, ".finding"))[1], /instead of fix 1/);
});

pageTest("the charts have the trace's figures, and lead to the timeline", async (open) => {
  const page = await open(report(simulated({}), "html"));
  // 32 kernels of 100 us, in the 7,738 us from the first one's issue to the last one's end.
  assert.match(await text(page, ".engine"), /kernels\s+41%/);
  const shares = (await page.getAttribute(".occupancy path", "d")).match(/(?<=V)[\d.]+(?=h)/g).map(Number);
  assertNear(shares.reduce((sum, share) => sum + share) / shares.length, 3200 / 7738, 0.005);
  assert.match(await text(page, "#iterations"), /median (999 us|1.00 ms)/);
  await page.locator(".bars rect").nth(2).click();
  const { start, end } = await view(page);
  assertNear((start + end) / 2, 2.5e6, 10e3);
  assertNear(end - start, 1.08e6, 10e3);
});

pageTest("markup in names stays text", async (open) => {
  const page = await open(report(simulated({ kernel: "</script>", step: hostileName }), "html"));
  assert.ok((await text(page, ".verdict")).includes(hostileName.slice(0, 40)));
  assert.ok((await text(page, ".finding")).includes("</script>"));
  for (const name of ["</script>", hostileName]) {
    await search(page, name);
    assert.ok([hostileName, "</script>"].includes(await text(page, ".details .name")));
  }
  assert.equal(await text(page, ".details .name"), hostileName);
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 3]);
});

pageTest("a job lists its ranks, names the straggler, and opens each rank", async (open) => {
  const page = await open(report(simulated({}, {}, { late: 130, kernel: "slow_one" }), "html"));
  assert.deepEqual(await texts(page, "#ranks td .plain"), ["0", "1", "2"]);
  assert.match(await text(page, ".verdict .notice"), /rank 2/i);
  assert.match(await text(page, "#ranks tr.chosen"), /^\s*2\b/);
  assert.match(await text(page, "#collectives"), /AllReduce/);
  const matches = async () => {
    await timelineDrawn(page);
    return search(page, "slow_one");
  };
  assert.match(await matches(), /^\d+ of 32$/);
  await page.click("#ranks td .plain >> nth=1");
  assert.match(await text(page, ".member .program"), /rank 1/);
  assert.equal(await matches(), "no match");
  await page.click("#findings .show");
  await page.waitForFunction(() => document.activeElement.matches(".timeline"));
  assert.match(await text(page, ".details"), /where it costs most/);
});

pageTest("the headline's percentages are the chart's", async (open) => {
  const page = await open(report(recording("one_stream.slow"), "html"));
  const bars = (await texts(page, "#why .share")).join(" ");
  const shares = [...(await text(page, "h1")).matchAll(/(\w+) \((\d+%)/g)];
  assert.equal(shares.length, 2);
  for (const [, part, share] of shares) assert.match(bars, new RegExp(`${part}\\s[^%]*\\b${share}`));
});

pageTest("a finding has the job's number in each process", async (open) => {
  const page = await open(report(asJob("allocation.slow", "halo.slow"), "html"));
  const numbered = async (within) => {
    const cards = await page.locator(`${within} .finding`).all();
    const part = (card, selector) => card.locator(selector).first().textContent();
    return Promise.all(cards.map(async (card) => `${await part(card, ".number")} ${await part(card, "h3")}`));
  };
  const [priority] = (await numbered("#findings")).filter((title) => title.includes("priority"));
  assert.match(priority, /^2 /);
  await page.selectOption("#picker", "rank 1");
  await timelineDrawn(page);
  assert.deepEqual(await numbered(".own"), [priority]);
  assert.match(await text(page, ".details"), /^2\. Give stream/);
});

pageTest("the overview has every GPU", async (open) => {
  const page = await open(report(simulated({ gpus: 2 }), "html"));
  assert.deepEqual(await texts(page, ".overview .strip"), ["GPU 0", "GPU 1"]);
  assert.equal(await page.locator(".overview .strip svg").count(), 2);
});

pageTest("it says what it leaves out", async (open) => {
  const nested = await open(report(simulated({ depth: 136 }), "html"));
  assert.match(await text(nested, ".left-out"), /ranges: 9 slices are left out/);

  const file = report(oversizedJob(), "html");
  assert.ok(statSync(file).size < 25e6);
  const page = await open(file);
  await page.selectOption("#picker", "rank 0");
  assert.match(await text(page, ".left-out"), /holds [\d,]+ operations of the 20,000 recorded/);
  assert.match(await text(page, "#iterations"), /Each bar is the slowest of 17 iterations/);
  assert.ok((await page.locator(".details .link").count()) > 1, "the worst instance is kept");
});

pageTest("a file that was cut short keeps its findings, and says so", async (open) => {
  const file = report(recording("halo.slow"), "html");
  truncateSync(file, statSync(file).size - 500);
  const page = await open(file, { drawn: false });
  assert.match(await text(page, "#timeline .notice"), /cut short/);
  assert.match(await text(page, ".finding"), /priority/);
});

pageTest("a phone's width needs no scrolling sideways", async (open) => {
  for (const trace of [recording("stacked.slow"), simulated({ kernel: "k".repeat(300) }, { late: 130 })]) {
    const page = await open(report(trace, "html"), { width: 360 });
    await page.getByRole("switch").check();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }
});
