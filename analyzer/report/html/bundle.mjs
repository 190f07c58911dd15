// Compiles page/ into generated/. With --check, only tells whether generated/ is up to date.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const banner = "/* Generated from analyzer/report/html/page by `npm run build`. Do not edit. */";
const { outputFiles } = buildSync({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: [
    { in: "page/main.ts", out: "page" },
    { in: "page/style/main.css", out: "page" },
  ],
  outdir: "generated",
  bundle: true,
  target: ["chrome120", "firefox115", "safari16.4"],
  banner: { js: banner, css: banner },
  write: false,
});

for (const { path, text } of outputFiles) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date: run \`npm run build\``);
    process.exitCode = 1;
  }
}
