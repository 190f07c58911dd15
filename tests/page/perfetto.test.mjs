import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { hostileName, oversizedJob, recording, report, simulated } from "./traces.mjs";

const nanoseconds = (microseconds) => Math.round(1000 * microseconds);
const total = (slices) => slices.reduce((sum, { start, end }) => sum + end - start, 0);

/** Reads the export by Perfetto's rules, and fails on what it would drop or misplace. */
function load(trace) {
  const events = JSON.parse(readFileSync(report(trace, "perfetto"))).traceEvents;
  const names = (kind, key) =>
    new Map(events.filter(({ name }) => name === kind).map((row) => [row[key], row.args.name]));
  const [groups, tracks] = [names("process_name", "pid"), names("thread_name", "tid")];
  const [slices, flows, counters, latest, started] = [[], [], [], new Map(), new Map()];
  for (const event of events.filter(({ ph }) => ph !== "M").sort((a, b) => a.ts - b.ts)) {
    const [start, open] = [nanoseconds(event.ts), latest.get(event.tid)];
    assert.ok(start >= 0 && groups.has(event.pid));
    if (event.ph === "C") {
      counters.push({ ...event, start });
    } else if (event.ph === "X") {
      assert.ok(tracks.has(event.tid) && event.dur >= 0 && (open?.end ?? 0) <= start, "slices of a track overlap");
      const where = { group: groups.get(event.pid), track: tracks.get(event.tid) };
      slices.push({ ...event, ...where, start, end: start + nanoseconds(event.dur) });
      latest.set(event.tid, slices.at(-1));
    } else {
      assert.ok(open && start <= open.end, "a flow has no slice to bind to");
      if (event.ph === "s") started.set(event.id, open);
      else flows.push([started.get(event.id), open]);
      assert.ok(event.ph === "s" || (event.ph === "f" && event.bp === "e" && started.delete(event.id)));
    }
  }
  assert.equal(started.size, 0);
  return { slices, flows, counters, of: (...categories) => slices.filter(({ cat }) => categories.includes(cat)) };
}

for (const name of ["halo.slow", "threads.slow", "stacked.slow", "chained_groups.slow"]) {
  test(`${name} has the operations, stalls and engine times of the JSON result`, () => {
    const { devices, findings } = JSON.parse(readFileSync(report(recording(name), "json"))).processes[0];
    const [{ operations, stalls_ns, union_ns }] = devices;
    const { of, flows, counters } = load(recording(name));
    const ran = of("compute", "collective", "h2d", "d2h", "d2d", "peer", "memset");
    assert.equal(ran.length, operations.kernel + operations.copy + operations.memset);
    assert.equal(of("engine").length, of("h2d", "d2h").length);
    assert.equal(new Set(flows.map(([, operation]) => operation)).size, ran.length);
    for (const [call, operation] of flows) {
      assert.match(call.name, operation.cat === "compute" ? /Launch/ : /Mem(cpy|set)/);
      assert.equal(call.args.source, operation.args.source);
    }
    for (const [cause, time] of Object.entries(stalls_ns).filter(([cause]) => cause !== "dispatch")) {
      assert.equal(total(of("stall").filter(({ name }) => name === cause)), time, cause);
    }
    for (const engine of ["compute", "h2d", "d2h"]) {
      const steps = counters.filter(({ name }) => name === engine);
      const busy = steps.flatMap(({ start, args }, at) =>
        args.running > 0 ? { start, end: steps[at + 1].start } : [],
      );
      assert.equal(total(busy), union_ns[engine], engine);
    }
    assert.deepEqual(
      of("finding")
        .map(({ name }) => name)
        .sort(),
      findings.map(({ fix }) => fix).sort(),
    );
  });
}

test("a wait is a slice of its stream that names both sides", () => {
  const [longest] = load(recording("halo.slow"))
    .of("wait")
    .sort((a, b) => b.dur - a.dur);
  assert.deepEqual([longest.name, longest.track], ["sm_capacity", "stream 14"]);
  assert.match(longest.args.waited_for, /^interior \(halo\.cu:\d+\)$/);
  assert.match(longest.args.waiter, /\(halo\.cu:\d+\)$/);
});

test("host code that the GPU waited for has a track, and what is hidden is not on it", () => {
  const trace = recording("torch_sleep.slow");
  const [row] = JSON.parse(readFileSync(report(trace, "json"))).processes[0].host_time;
  const sleeps = (name) =>
    load(recording(name))
      .of("host_time")
      .filter(({ args }) => args.details === "sleeping");
  const exposed = sleeps("torch_sleep.slow");
  assert.deepEqual([exposed[0].track, exposed[0].args.source], ["code that the GPU waited for", row.label]);
  assert.ok(Math.abs(total(exposed) / row.exposed_ns - 1) < 0.05);
  assert.ok(total(sleeps("torch_hidden_sleep.slow")) < total(exposed) / 50);
});

test("times are exact, names stay text, and each rank has its own tracks", () => {
  const { of, flows } = load(simulated({ kernel: "</script>", step: hostileName }, {}));
  assert.deepEqual(
    new Set(of("compute").map(({ name, dur }) => `${name} ${dur}`)),
    new Set(["</script> 100", "scale 100"]),
  );
  assert.deepEqual(new Set(flows.map(([call, operation]) => operation.start - call.start)), new Set([8000]));
  assert.equal(of("range").filter(({ name }) => name === hostileName).length, 8);
  assert.deepEqual(new Set(of("compute").map(({ group }) => group.match(/rank \d/)[0])), new Set(["rank 0", "rank 1"]));
});

test("it says what it leaves out", () => {
  const { slices, of } = load(oversizedJob());
  const kept = of("compute", "collective").filter(({ group }) => /rank 0\b/.test(group)).length;
  const [, said] = slices
    .find(({ track }) => track === "left out")
    .name.match(/holds ([\d,]+) operations of the 20,000/);
  assert.ok(kept < 20000 && Math.abs(kept - said.replace(",", "")) <= 4, `${kept} and ${said}`);
});
