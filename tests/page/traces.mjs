// Inputs for the tests, and the command that reports on them.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const whywait = join(process.env.WHYWAIT_TEST_BUILD ?? join(root, "build"), "bin/whywait");
const scratch = mkdtempSync(join(tmpdir(), "whywait-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const recording = (name) => join(root, "tests/recordings", `${name}.sqlite`);

/** The path of the report. */
export function report(trace, format, ...options) {
  const path = join(mkdtempSync(join(scratch, "report-")), format === "html" ? "report.html" : "report.json");
  execFileSync(whywait, ["report", trace, "--format", format, "-o", path, ...options], {
    stdio: "pipe",
    encoding: "utf8",
  });
  return path;
}

/** The path of the page that a command writes among all its formats. */
export function bundledPage(command, ...words) {
  const path = join(mkdtempSync(join(scratch, "page-")), "page.html");
  const { stdout } = spawnSync(whywait, [command, ...words, "--format", "all"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  writeFileSync(path, JSON.parse(stdout).html);
  return path;
}

/**
 * A simulated PyTorch trace, in microseconds. A step of 1,000 runs four kernels of 100, each with a sync and some host
 * work after it. With `ranks`, it ends in a collective that starts `late` after 850 and ends at 990.
 */
function simulatedEvents(options) {
  const { kernel = "scale(float*)", step = "step", steps = 8, depth = 0, ranks = 0, late = 0, gpus = 1 } = options;
  const events = [];
  const host = (cat, name, ts, dur, args) => events.push({ ph: "X", cat, name, pid: 5, tid: 6, ts, dur, args });
  const launch = (name, ts, dur, stream = 7, device = 0) => {
    const args = { correlation: events.length, device, context: 1 + device, stream };
    host("cuda_runtime", "cudaLaunchKernel", ts, 5, { correlation: args.correlation });
    events.push({ ph: "X", cat: "kernel", name, pid: device, tid: stream, ts: ts + 8, dur, args });
    host("cuda_runtime", "cudaStreamSynchronize", ts + 10, dur, { correlation: events.length });
  };
  for (let start = 1000; start <= 1000 * steps; start += 1000) {
    host("user_annotation", step, start, 999);
    for (let at = 0; at < 4; at++) launch(kernel, start + 1 + 210 * at, 100, 7, at % gpus);
    if (ranks > 0) launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", start + 842 + late, 140 - late, 20);
  }
  for (let level = 1; level <= depth; level++) host("user_annotation", `level ${level}`, 1000 + level, 300 - 2 * level);
  return events;
}

/** A directory with one simulated trace for each set of options; several make a job. */
export function simulated(...processes) {
  const directory = mkdtempSync(join(scratch, "traces-"));
  const ranks = processes.length > 1 ? processes.length : 0;
  for (const [rank, options] of processes.entries()) {
    const job = ranks > 0 && { distributedInfo: { rank, world_size: ranks } };
    const trace = { schemaVersion: 1, ...job, traceEvents: simulatedEvents({ ...options, ranks }) };
    writeFileSync(join(directory, `rank${rank}.json`), JSON.stringify(trace));
  }
  return directory;
}

/** Recordings of different samples, edited into the ranks of one job. */
export function asJob(...names) {
  const directory = mkdtempSync(join(scratch, "job-"));
  const edit = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
  for (const [rank, name] of names.entries()) {
    const path = join(directory, `${rank}.sqlite`);
    const facts = `('run', 'job'), ('origin_ns', 1), ('rank', ${rank}), ('world_size', ${names.length})`;
    copyFileSync(recording(name), path);
    execFileSync("python3", ["-c", edit, path, `INSERT OR REPLACE INTO process VALUES ${facts}`]);
  }
  return directory;
}

/** A job whose first rank has more operations than its share of a file can hold. */
export const oversizedJob = () => simulated({ steps: 4000 }, ...Array(127).fill({ steps: 3 }));

export const hostileName = `</script><img src=x onerror=alert(1)><!--"'\\`;
