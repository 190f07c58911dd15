/* Generated from analyzer/report/html/page by `npm run build`. Do not edit. */
"use strict";
(() => {
  // page/dom.ts
  function nodes(child) {
    return Array.isArray(child) ? child.flatMap(nodes) : child ? [child] : [];
  }
  function fill(parent, ...children) {
    parent.replaceChildren(...nodes(children));
  }
  function withAttributes(target, attributes) {
    for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
    return target;
  }
  function el(tag, className = "", ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    fill(element, children);
    return element;
  }
  function svg(tag, attributes, ...children) {
    const element = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
    fill(element, children);
    return element;
  }
  function icon(path) {
    return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: path }));
  }
  function button(className, content2, action, name = "") {
    const element = el("button", className, content2);
    element.addEventListener("click", action);
    return name ? withAttributes(element, { title: name, "aria-label": name }) : element;
  }
  function section(id, title2, remark, ...children) {
    const heading = el("div", "heading", el("h2", "", title2), remark && el("p", "muted", remark));
    return withAttributes(el("section", "", heading, children), { id });
  }
  function sized(element, share) {
    element.style.width = `${100 * Math.min(1, Math.max(0, share))}%`;
    return element;
  }

  // page/report.ts
  var report = JSON.parse(document.getElementById("report")?.textContent ?? "");
  function findingsOf({ blocks }) {
    const cards = blocks.filter((block) => block.kind === "card");
    return cards.flatMap(
      (card) => card.changes.map((change) => ({ ...change, card, name: card.number + change.letter }))
    );
  }
  function meaning(cause) {
    return report.causes.find(({ key }) => key === cause)?.meaning ?? cause;
  }

  // page/drawing.ts
  var length = (interval) => interval.end - interval.start;

  // page/format.ts
  var units = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "us"]
  ];
  function unitFor(nanoseconds) {
    return units.find(([size]) => Math.abs(nanoseconds) >= size * 0.9995) ?? [1, "ns"];
  }
  function duration(nanoseconds) {
    const [size, unit] = unitFor(nanoseconds);
    const value = nanoseconds / size;
    return `${value.toFixed(size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
  }
  function moment(nanoseconds, step) {
    if (nanoseconds === 0) return "0";
    const [size, unit] = unitFor(nanoseconds);
    const digits = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, step)) - 1e-9));
    return `${(nanoseconds / size).toFixed(digits)} ${unit}`;
  }
  var count = (value) => Math.round(value).toLocaleString("en-US");
  var withArrow = (change) => change.replace(" -> ", " \u2192 ");
  function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  }

  // page/palette.ts
  var textures = {
    rising: "M-2 2l4-4M0 8l8-8M6 10l4-4",
    falling: "M-2 6l4 4M0 0l8 8M6-2l4 4",
    crossed: "M0 0l8 8M0 8l8-8",
    upright: "M2 0v8M6 0v8",
    level: "M0 2h8M0 6h8",
    dotted: "M2 2h.4M6 6h.4"
  };
  var strokeWidth = 1.3;
  var causeStyles = {
    host_sync: ["blocked", "rising"],
    pageable_copy: ["blocked", "falling"],
    allocation: ["blocked", "crossed"],
    module_load: ["blocked", "upright"],
    queue_full: ["blocked", "level"],
    driver_lock: ["blocked", "dotted"],
    launch_overhead: ["busy", "upright"],
    small_copies: ["busy", "falling"],
    host_work: ["busy", "dotted"],
    host_callback: ["busy", "crossed"],
    stream_order: ["ordered", "level"],
    event_wait: ["ordered", "rising"],
    default_stream: ["ordered", "crossed"],
    copying: ["ordered", "falling"],
    redundant_copy: ["ordered", "upright"],
    interference: ["held", "level"],
    collective: ["ordered", "dotted"],
    sm_capacity: ["held", "rising"],
    copy_engine: ["held", "falling"],
    shared_channel: ["held", "crossed"],
    context_switch: ["held", "upright"],
    page_faults: ["held", "dotted"],
    dispatch: ["other", "level"],
    tracer: ["other", "falling"],
    unknown: ["other", "crossed"]
  };
  var lookNames = {
    compute: "kernel",
    collective: "collective",
    h2d: "upload (H2D)",
    d2h: "download (D2H)",
    peer: "peer copy",
    d2d: "device copy",
    memset: "memset",
    call: "CUDA call",
    mpi: "MPI call",
    range: "range",
    wait: "wait"
  };
  function styleOf(cause) {
    const [kind, texture] = causeStyles[cause] ?? ["other", "dotted"];
    return { variable: `--${kind}`, path: textures[texture] };
  }
  function causeSwatch(cause, className = "swatch") {
    const { variable, path } = styleOf(cause);
    const tile = `<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><path d="${path}" stroke="#000" stroke-width="${strokeWidth}" stroke-linecap="round"/></svg>`;
    const swatch2 = el("span", `${className} textured`);
    swatch2.style.color = `var(${variable})`;
    swatch2.style.setProperty("--texture", `url("data:image/svg+xml,${encodeURIComponent(tile)}")`);
    return swatch2;
  }
  function lookSwatch(look, className = "swatch") {
    const swatch2 = el("span", className);
    swatch2.style.background = `var(--${look})`;
    return swatch2;
  }
  var paintedAs = {
    sms: "compute",
    link: "h2d",
    collectives: "collective",
    launches: "launch_overhead",
    waits: "host_sync",
    neutral: "call",
    good: "compute"
  };
  function swatch(paint, className = "swatch") {
    const key = paintedAs[paint] ?? paint;
    return key in lookNames ? lookSwatch(key, className) : causeSwatch(key, className);
  }
  var causeChip = (cause) => el("span", "chip", causeSwatch(cause), el("code", "", cause));
  var Palette = class {
    style = getComputedStyle(document.documentElement);
    inks = /* @__PURE__ */ new Map();
    surface = this.value("--surface");
    text = this.value("--text");
    muted = this.value("--muted");
    good = this.value("--good");
    line = this.value("--line");
    faint = this.value("--faint");
    font = `11px ${this.value("--mono")}`;
    ink(look, cause) {
      const key = cause === null ? look : `wait ${cause}`;
      const ink = this.inks.get(key) ?? (cause === null ? this.solid(look) : this.textured(cause));
      this.inks.set(key, ink);
      return ink;
    }
    value(variable) {
      return this.style.getPropertyValue(variable).trim();
    }
    solid(look) {
      return { colour: this.value(`--${look}`), text: this.value(`--on-${look}`) || this.text, texture: null };
    }
    textured(cause) {
      const { variable, path } = styleOf(cause);
      const colour = this.value(variable);
      const side = Math.round(8 * devicePixelRatio);
      const tile = new OffscreenCanvas(side, side);
      const pen = tile.getContext("2d");
      if (!pen) return { colour, text: this.text, texture: null };
      pen.scale(side / 8, side / 8);
      pen.fillStyle = pen.strokeStyle = colour;
      pen.globalAlpha = 0.14;
      pen.fillRect(0, 0, 8, 8);
      pen.globalAlpha = 0.75;
      pen.lineWidth = strokeWidth;
      pen.lineCap = "round";
      pen.stroke(new Path2D(path));
      const texture = pen.createPattern(tile, "repeat");
      texture?.setTransform(new DOMMatrix().scale(8 / side));
      return { colour, text: this.text, texture };
    }
  };

  // page/sections/charts.ts
  function plot(className, width, name, ...marks) {
    const frame = { class: className, viewBox: `0 0 ${width} 1`, preserveAspectRatio: "none", role: "img" };
    return svg("svg", { ...frame, "aria-label": name }, svg("g", { transform: "matrix(1 0 0 -1 0 1)" }, marks));
  }
  function occupancyPlot(shares, look) {
    const steps = shares.map((share) => `V${share > 0 ? Math.max(share, 0.04) : 0}h1`).join("");
    const area = svg("path", { d: `M0 0${steps}V0z`, fill: `var(--${look})` });
    return plot("area", shares.length, `${lookNames[look]} occupancy over time`, area);
  }
  function axis(labels) {
    const marks = labels.map((label) => el("span", "", label));
    return el("div", "axis", marks);
  }
  function occupancyChart({ steady, occupancy }, show) {
    const at = (share) => steady.start + share * length(steady);
    const several = occupancy.some(({ gpu }) => gpu !== occupancy[0]?.gpu);
    const rows = occupancy.map(({ gpu, name, busy, look, shares }) => {
      const area = occupancyPlot(shares, look);
      area.addEventListener("click", ({ clientX }) => {
        const box = area.getBoundingClientRect();
        const share = (clientX - box.left) / box.width;
        show({ start: at(share - 0.02), end: at(share + 0.02) });
      });
      return [el("span", "engine", several && `${gpu} `, name, " ", el("span", "muted", busy)), area];
    });
    const times = axis([0, 0.5, 1].map((share) => share > 0 ? duration(share * length(steady)) : "0"));
    const card = el("div", "card occupancy", rows, el("span"), times);
    card.style.gridTemplateRows = `repeat(${rows.length}, 1fr) auto`;
    return section("occupancy", "Occupancy over time", "how much of each moment these run, from 0 to 100%", card);
  }
  function iterationChart({ iterations }, show) {
    if (!iterations || iterations.bars.length < 2) return null;
    const { bars, perBar } = iterations;
    const step = roundStep(iterations.worst / 8);
    const top = 2 * step * Math.max(1, Math.ceil(iterations.worst / step / 2));
    const slots = Math.max(bars.length, 6);
    const gap = bars.length > 120 ? 0 : 0.25;
    const marks = bars.map(({ number, when }, index) => {
      const shape = { x: index + gap / 2, width: 1 - gap, height: length(when) / top };
      const bar = svg("rect", shape, svg("title", {}, `Iteration ${count(number)}: ${duration(length(when))}`));
      bar.addEventListener("click", () => show(when));
      return bar;
    });
    const median = svg("path", { class: "median", d: `M0 ${iterations.median / top}H${slots}` });
    const numbers = axis(["1", count(iterations.count)]);
    numbers.style.width = `${100 * bars.length / slots}%`;
    const card = el(
      "div",
      "card iterations",
      axis([top, top / 2, 0].map((time) => moment(time, step))),
      plot(gap > 0 ? "bars" : "bars dense", slots, "Time per iteration", marks, median),
      el("span"),
      numbers,
      perBar > 1 && el("p", "muted", `Each bar is the slowest of ${count(perBar)} iterations.`)
    );
    const remark = `median ${duration(iterations.median)} (dashed), worst ${duration(iterations.worst)}`;
    return section("iterations", "Time per iteration", remark, card);
  }

  // page/sections/figures.ts
  var track = (paint, share) => el("span", "track", sized(swatch(paint, "bar"), share));
  function barChart({ title: title2, remark, rows }) {
    const lines = rows.map(({ label, note, paint, share, figure }) => {
      const words = el("span", "words", el("span", "", label), " ", el("span", "muted", note));
      return el("div", "share", words, track(paint, share), el("span", "figure", figure));
    });
    return [el("h3", "", title2, " ", el("span", "muted", remark)), lines];
  }
  function cellContent({ text, share, paint }) {
    return share === null ? text : el("span", "meter", track(paint, share), el("span", "figure", text));
  }
  function table({ columns, rows, processes }, showProcess2) {
    const lines = rows.map((cells, at) => {
      const process = processes[at];
      const contents = cells.map(cellContent);
      if (process !== void 0) contents[0] = el("button", "plain", contents[0]);
      const line = el("tr", "", ...contents.map((content2) => el("td", "", content2)));
      if (process === void 0) return line;
      line.dataset.process = String(process);
      line.addEventListener("click", () => showProcess2(process));
      return line;
    });
    const headings = columns.map((title2) => el("th", "", title2));
    return el("div", "table", el("table", "", el("thead", "", el("tr", "", headings)), el("tbody", "", lines)));
  }
  function markChosenProcess(index) {
    for (const row of document.querySelectorAll("[data-process]")) {
      const chosen = row.classList.toggle("chosen", row.dataset.process === String(index));
      const list = row.closest(".table");
      if (!chosen || !list) continue;
      const below = row.offsetTop - list.scrollTop;
      if (below < row.offsetHeight || below > list.clientHeight - row.offsetHeight) {
        list.scrollTop = row.offsetTop - list.clientHeight / 2;
      }
    }
  }

  // page/sections/findings.ts
  var sitesShown = 4;
  function safetyChip(change) {
    return el("span", change.conditional ? "chip conditional" : "chip safe", change.safety);
  }
  function sites(texts) {
    const list = (some) => el("ul", "sites", ...some.map((text) => el("li", "", text)));
    const rest = texts.slice(sitesShown);
    return [
      texts.length > 0 && list(texts.slice(0, sitesShown)),
      rest.length > 0 && el("details", "", el("summary", "muted", `and ${rest.length} more`), list(rest))
    ];
  }
  function changePart(change, show) {
    const title2 = el("button", "plain", change.letter && el("span", "muted", `${change.letter}) `), change.fix);
    const part = el(
      "div",
      "change",
      el("div", "title", el("h3", "", title2), causeChip(change.cause), safetyChip(change)),
      el("p", "", change.diagnosis),
      change.code.length > 0 && el("pre", "", change.code.join("\n")),
      change.condition && el("p", "assumes", el("b", "", `${change.conditionLabel} `), change.condition),
      sites(change.sites)
    );
    part.addEventListener("click", ({ target }) => {
      const elsewhere = target instanceof Element && target.closest("pre, summary");
      if (target === title2 || !elsewhere && getSelection()?.isCollapsed !== false) show(change);
    });
    return part;
  }
  function score(card, show) {
    const [first] = card.changes;
    return el(
      "div",
      "score",
      el("div", "gain", card.upperBound && el("small", "", "up to "), card.saving),
      el("div", "saving", sized(el("span"), 1 - card.gain)),
      el("p", "", withArrow(card.times)),
      el("p", "muted", card.range),
      card.scope && el("p", "muted", `In ${card.scope}`),
      first && report.processes.length > 0 && button("show", ["Show in timeline", icon("M8 3v10M4 9l4 4 4-4")], () => show(first))
    );
  }
  function findingCard(card, show) {
    const lead = card.changes.length > 1 && el("p", "together", card.title);
    const changes = card.changes.map((change) => changePart(change, show));
    const number = el("span", "number", String(card.number));
    return el("article", "card finding", number, el("div", "changes", lead, changes), score(card, show));
  }

  // page/sections/words.ts
  function withCode(sentence2) {
    return sentence2.split(/`([^`]+)`/).map((part, at) => at % 2 === 1 ? el("code", "", part) : part);
  }
  function notice(label, text, tone = "warning") {
    return el("p", `notice ${tone}`, label && el("b", "", `${label} `), text);
  }
  function sentence({ label, text, tone }) {
    const words = tone === "muted" ? withCode(text) : tone === "good" ? withArrow(text) : text;
    return el("p", `sentence ${tone}`, label && el("b", "", `${label} `), words);
  }
  function opening(blocks, headline) {
    const headlineKind = blocks.some(({ kind }) => kind === "verdict") ? "verdict" : "title";
    const lines = blocks.map((block) => {
      if (block.kind === headlineKind) return el(headline, "headline", block.text);
      if (block.kind === "title") return el("p", "program", block.text);
      return block.tone === "warning" || block.tone === "bad" ? notice(block.label, block.text, block.tone) : sentence(block);
    });
    return el("section", "verdict", lines);
  }

  // page/sections/layout.ts
  function splitAt(blocks, begins) {
    const runs = [[]];
    for (const block of blocks) begins(block) ? runs.push([block]) : runs.at(-1)?.push(block);
    return runs;
  }
  function content(block, setting) {
    if (block.kind === "card") return findingCard(block, setting.showFinding);
    if (block.kind === "bars") return barChart(block);
    if (block.kind === "table") return table(block, setting.showProcess);
    return block.kind !== "section" && sentence(block);
  }
  function panels(blocks, setting) {
    const runs = splitAt(blocks, ({ kind }) => kind === "bars" || kind === "table").filter((run) => run.length > 0);
    const all = runs.map((run) => el("div", "panel", ...run.map((block) => content(block, setting))));
    return el("div", all.length > 1 ? "card panels several" : "card panels", all);
  }
  function sectionOf({ id, title: title2, remark }, blocks, setting) {
    if (id === "timeline") return [section(id, title2, remark, setting.timeline), setting.charts];
    const plain = id === "findings" || id === "limits";
    const body = plain ? blocks.map((block) => content(block, setting)) : panels(blocks, setting);
    if (setting.member === void 0) return section(id, title2, remark, body);
    if (id !== "findings") return section(`own-${id}`, title2, remark, body);
    return el("details", "own", el("summary", "", `Findings of ${setting.member} alone`), body);
  }
  function layOut(blocks, setting) {
    const [first = [], ...sections] = splitAt(blocks, ({ kind }) => kind === "section");
    const firstTable = first.findIndex(({ kind }) => kind === "table");
    const figures = firstTable < 0 ? [] : first.splice(firstTable);
    const words = first.filter((block) => "tone" in block);
    return [
      words.length > 0 && opening(words, setting.member === void 0 ? "h1" : "h2"),
      figures.length > 0 && el("section", "", panels(figures, setting)),
      sections.map(([heading, ...rest]) => heading?.kind === "section" && sectionOf(heading, rest, setting))
    ];
  }

  // page/theme.ts
  var themeChanged = "themechange";
  function setTheme(dark) {
    document.documentElement.classList.toggle("dark", dark);
    document.dispatchEvent(new Event(themeChanged));
  }
  function themeButton() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    setTheme(system.matches);
    system.addEventListener("change", () => setTheme(system.matches));
    const swap = () => setTheme(!document.documentElement.classList.contains("dark"));
    return button("square", icon("M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z"), swap, "Light or dark");
  }

  // page/timeline/slices.ts
  var topOf = (places, slice) => places.find(({ row }) => row === slice.row)?.top ?? 0;
  function firstFrom(column, value, low = 0) {
    let high = low;
    for (let step = 4; (column[high] ?? Infinity) < value; step *= 2) {
      low = high + 1;
      high = Math.min(column.length, high + step);
    }
    while (low < high) {
      const middle = low + high >>> 1;
      if ((column[middle] ?? 0) < value) low = middle + 1;
      else high = middle;
    }
    return low;
  }
  function sliceAt(labels, lane, row, index) {
    const label = labels[row.label[index] ?? -1];
    if (!label) return void 0;
    const [start = 0, end = 0, item = -1, link2 = -1] = [row.start, row.end, row.item, row.link].map((of) => of[index]);
    return { lane, row, index, label, start, end, item, link: link2 };
  }
  var distance = (slice, time) => Math.max(0, slice.start - time, time - slice.end);
  function nearest(labels, lane, row, time, reach = 0) {
    const index = firstFrom(row.end, time);
    const cost = (slice) => distance(slice, time) + (slice.label.look === "wait" ? reach : 0);
    return [index - 1, index, index + 1].flatMap((at) => sliceAt(labels, lane, row, at) ?? []).sort((a, b) => cost(a) - cost(b))[0];
  }
  function locate(labels, lanes, item) {
    if (item < 0) return void 0;
    for (const lane of lanes) {
      if (lane.kind !== "stream" && lane.kind !== "calls") continue;
      for (const row of lane.rows) {
        const slice = sliceAt(labels, lane, row, row.item.lastIndexOf(item));
        if (slice) return slice;
      }
    }
    return void 0;
  }
  var describe = ({ name, source }) => source ? `${name} (${source})` : name;

  // page/timeline/details.ts
  function title({ label }) {
    const swatch2 = label.cause ? causeSwatch(label.cause) : lookSwatch(label.look);
    return el("span", "name", swatch2, el("code", "", label.name), label.source && el("code", "muted", label.source));
  }
  function timing(slice) {
    const { cause, look } = slice.label;
    const time = duration(length(slice));
    if (cause === null) return time;
    return look === "wait" ? `${time} waiting for ${meaning(cause)}` : `${time}, during which its thread was blocked (${cause})`;
  }
  var link = (slice, select) => button("link", describe(slice.label), () => select(slice));
  function tooltipContent(slice) {
    return [title(slice), el("p", "", timing(slice)), slice.label.facts && el("p", "muted", slice.label.facts)];
  }
  function waitsOf(slice, drawing) {
    const before = sliceAt(drawing.labels, slice.lane, slice.row, slice.index - 1);
    return before?.label.look === "wait" && before.item === slice.item ? [...waitsOf(before, drawing), before] : [];
  }
  function sliceDetails(slice, pane, drawing, select) {
    const { label, item } = slice;
    const related = (lead, other) => {
      const found = pane.locate(other);
      if (found) return el("span", "", lead, link(found, select));
      return other >= 0 && el("span", "", lead, "something outside these lanes");
    };
    const facts = [timing(slice), `at ${moment(slice.start - drawing.window.start, length(slice) / 10)}`, label.facts];
    if (label.look !== "wait" && item >= 0 && item < drawing.operations) facts.push(`op${item}`);
    const waited = (wait) => el(
      "span",
      "",
      "waited ",
      button("link", `${duration(length(wait))} (${wait.label.name})`, () => select(wait))
    );
    const relations = label.look === "wait" ? [related("held up by ", slice.link), related("holding up ", item)] : [
      related(slice.lane.kind === "calls" ? "waited for " : "issued by ", slice.link),
      waitsOf(slice, drawing).map(waited)
    ];
    return [
      el("p", "line", title(slice), el("span", "muted", facts.filter(Boolean).join(" \xB7 "))),
      el("p", "line", relations),
      label.fullName && el("code", "full muted", label.fullName)
    ];
  }
  function instanceDetails(finding, instance, chain, select) {
    const steps = chain.map((slice, at) => [at > 0 && el("span", "muted", "\u2192"), link(slice, select)]);
    const time = length(instance.wait) > 0 && el("span", "muted", `where it costs most, ${duration(length(instance.wait))}`);
    return [
      el("p", "line", el("b", "", `${finding.name}. ${finding.fix}`), causeChip(finding.cause), time),
      el("p", "line", steps)
    ];
  }
  function legend({ labels }) {
    const looks = new Set(labels.map(({ look }) => look));
    const causes = new Set(labels.map(({ cause }) => cause));
    const work = Object.keys(lookNames).filter((look) => look !== "wait" && looks.has(look)).map((look) => el("span", "chip", lookSwatch(look), lookNames[look]));
    const waits = report.causes.filter(({ key }) => causes.has(key)).map(({ key }) => Object.assign(causeChip(key), { title: `Waiting for ${meaning(key)}` }));
    const line = (name, chips) => chips.length > 0 && [el("span", "muted", name), el("div", "", chips)];
    return el("div", "legend", line("Work", work), line("Waits", waits));
  }

  // page/timeline/input.ts
  var leastDrag = 4;
  var pixelsPerWheelLine = 20;
  function listenToKeys(target, shortcuts) {
    target.addEventListener("keydown", (event) => {
      const typing = event.target instanceof HTMLInputElement && event.target.type === "text";
      if (event.ctrlKey || event.metaKey || event.altKey || typing && event.key !== "Escape") return;
      const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
      const shortcut = Object.entries(shortcuts).find(([keys]) => keys.split(" ").includes(key));
      if (!shortcut) return;
      event.preventDefault();
      shortcut[1](key);
    });
  }
  function listenToPointer(pane, view, tooltip, select) {
    const { canvas } = pane;
    let drag;
    const hover = (slice, x = 0, y = 0) => {
      canvas.style.cursor = slice ? "pointer" : "";
      slice ? tooltip.show(slice, x, y) : tooltip.hide();
    };
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      drag = { x: event.clientX, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) {
        hover(pane.pick(event.offsetX, event.offsetY), event.clientX, event.clientY);
      } else if (drag.moved || Math.abs(event.clientX - drag.x) >= leastDrag) {
        hover(void 0);
        view.pan(drag.x - event.clientX);
        drag = { x: event.clientX, moved: true };
      }
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) select(pane.pick(event.offsetX, event.offsetY));
      drag = void 0;
    });
    canvas.addEventListener("pointercancel", () => {
      drag = void 0;
    });
    canvas.addEventListener("pointerleave", () => hover(void 0));
    canvas.addEventListener("dblclick", (event) => {
      const slice = pane.pick(event.offsetX, event.offsetY);
      if (slice) view.fit(slice);
    });
    const turn = (event) => {
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : pixelsPerWheelLine;
      hover(void 0);
      if (event.ctrlKey || event.metaKey) {
        view.zoom(Math.exp(-0.01 * Math.max(-50, Math.min(50, event.deltaY * unit))), event.offsetX);
      } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        view.pan((event.deltaX || event.deltaY) * unit);
      } else {
        return;
      }
      event.preventDefault();
    };
    canvas.addEventListener("wheel", turn, { passive: false });
  }
  function shortcutHelp() {
    const hints = [
      [["W", "S"], "zoom (or Ctrl + wheel)"],
      [["A", "D", "\u2190", "\u2192"], "move (or drag)"],
      [[",", ".", "\u2191", "\u2193"], "select a neighbour"],
      [["F"], "zoom to the selection"],
      [["0"], "show all"],
      [["1\u20139"], "finding"],
      [["P"], "prediction"],
      [["/"], "search"]
    ];
    const keys = (names) => names.map((name) => el("kbd", "", name));
    const items = hints.map(([names, does]) => el("span", "", keys(names), does));
    return el("p", "keys muted", items);
  }

  // page/timeline/brush.ts
  var rowHeight = 20;
  var waitInset = 3;
  var waitHeight = rowHeight - 2 * waitInset;
  var thinnest = 1.5;
  var crowdedWidth = 4;
  var samplesPerColumn = 40;
  var Tally = class {
    total = 0;
    colour = "";
    longest = -1;
    add(time, colour) {
      this.total += time;
      if (time <= this.longest) return;
      this.longest = time;
      this.colour = colour;
    }
  };
  var Run = class {
    constructor(pen, middle, opacity) {
      this.pen = pen;
      this.middle = middle;
      this.opacity = opacity;
    }
    pen;
    middle;
    opacity;
    colour = "";
    strength = 0;
    height = 0;
    from = 0;
    to = 0;
    add(x, width, colour, coverage, height) {
      const strength = 0.5 + 0.25 * Math.round(2 * Math.min(1, coverage));
      if (x > this.to || colour !== this.colour || strength !== this.strength || height !== this.height) {
        this.flush();
        this.colour = colour;
        this.strength = strength;
        this.height = height;
        this.from = x;
      }
      this.to = x + width;
    }
    flush() {
      if (!this.colour) return;
      this.pen.globalAlpha = this.strength * this.opacity;
      this.pen.fillStyle = this.colour;
      this.pen.fillRect(this.from, this.middle - this.height / 2, this.to - this.from, this.height);
      this.colour = "";
    }
  };
  var fullCaption = ({ name, source }) => `${name}  ${source}`.trimEnd();
  var Brush = class {
    constructor(pen, palette, labels, view) {
      this.pen = pen;
      this.palette = palette;
      this.labels = labels;
      this.view = view;
      this.inks = labels.map(({ look, cause }) => palette.ink(look, cause));
      pen.font = palette.font;
      this.letterWidth = pen.measureText("m").width;
    }
    pen;
    palette;
    labels;
    view;
    inks;
    letterWidth;
    paint(row, top, opacity) {
      const { view } = this;
      const { grain } = view;
      const wide = (at2) => (row.end[at2] ?? 0) - (row.start[at2] ?? 0) >= thinnest * grain;
      const run = new Run(this.pen, top + rowHeight / 2, opacity);
      const waits = [];
      const firstColumn = Math.round(view.start / grain);
      let at = firstFrom(row.end, view.start - grain);
      while ((row.start[at] ?? Infinity) <= view.end) {
        if (wide(at)) {
          this.slice(row, at++, top, opacity);
          continue;
        }
        const column = Math.floor((row.start[at] ?? 0) / grain);
        const crowded = (row.start[at + 1] ?? Infinity) < (column + 1) * grain;
        const limit = crowded ? (Math.floor(column / crowdedWidth) + 1) * crowdedWidth : column + 1;
        let next = crowded ? firstFrom(row.start, limit * grain, at + 1) : at + 1;
        if (wide(next - 1)) next--;
        const width = Math.min(limit, Math.floor((row.end[next - 1] ?? 0) / grain) + 1) - column;
        this.fold(row, at, next - at, column - firstColumn, width, run, waits);
        at = next;
      }
      for (const wait of waits) run.add(...wait);
      run.flush();
      this.pen.globalAlpha = 1;
    }
    /** A column takes the colour of its longest slice, and is stronger the more of it is covered. */
    fold(row, first, count2, x, width, run, waits) {
      const end = first + Math.min(count2, samplesPerColumn);
      const start = row.start[first] ?? 0;
      const sampled = (row.end[end - 1] ?? 0) - start || 1;
      const part = sampled / ((row.end[first + count2 - 1] ?? 0) - start || 1);
      const [worked, waited] = [new Tally(), new Tally()];
      for (let at = first; at < end; at++) {
        const ink = this.inks[row.label[at] ?? 0];
        if (ink) (ink.texture ? waited : worked).add((row.end[at] ?? 0) - (row.start[at] ?? 0), ink.colour);
      }
      const coverage = (worked.total + waited.total) / (part * width * this.view.grain);
      if (worked.colour) run.add(x, width, worked.colour, coverage, rowHeight);
      const height = worked.colour ? 4 * Math.round(4 * waited.total / (worked.total + waited.total)) : waitHeight;
      if (waited.colour && height > 0) waits.push([x, width, waited.colour, coverage, Math.min(height, waitHeight)]);
    }
    slice(row, at, rowTop, opacity) {
      const { pen, view } = this;
      const label = this.labels[row.label[at] ?? 0];
      const ink = this.inks[row.label[at] ?? 0];
      if (!label || !ink) return;
      const left = Math.max(-2, Math.round(view.x(row.start[at] ?? 0)));
      const full = Math.min(view.width + 2, Math.round(view.x(row.end[at] ?? 0))) - left;
      const width = full > 3 ? full - 1 : full;
      const inset = label.look === "wait" ? waitInset : 0;
      const [top, height] = [rowTop + inset, rowHeight - 2 * inset];
      const texture = width > 5 ? ink.texture : null;
      pen.globalAlpha = opacity;
      pen.fillStyle = texture ?? ink.colour;
      pen.fillRect(left, top, width, height);
      if (texture) {
        pen.strokeStyle = ink.colour;
        pen.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
      }
      if (width > 36) this.caption(label, ink, Math.max(0, left) + 6, left + width - 5, rowTop + rowHeight / 2);
    }
    caption(label, ink, left, right, middle) {
      const { pen } = this;
      const room = Math.floor((right - left) / this.letterWidth);
      const [both, name] = [fullCaption(label), label.name];
      const text = both.length <= room ? both : name.length <= room ? name : `${name.slice(0, room - 1)}\u2026`;
      if (ink.texture) {
        pen.fillStyle = this.palette.surface;
        pen.fillRect(left - 3, middle - 6, text.length * this.letterWidth + 6, 12);
      }
      pen.fillStyle = ink.text;
      pen.fillText(text, left, middle + 3, right - left);
    }
  };

  // page/timeline/canvas.ts
  function penOf(canvas) {
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("this browser has no canvas");
    return pen;
  }
  function prepare(pen, width, height, font) {
    const { canvas } = pen;
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down) {
      [canvas.width, canvas.height] = [across, down];
      canvas.style.height = `${height}px`;
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = font;
  }
  function ticks(view) {
    const step = roundStep(110 * view.grain);
    const first = Math.ceil((view.start - view.origin) / step);
    const count2 = Math.floor((view.end - view.origin) / step) - first + 1;
    return { step, times: Array.from({ length: count2 }, (_, at) => view.origin + (first + at) * step) };
  }

  // page/timeline/marks.ts
  var tagHeight = 18;
  var curveWidth = 34;
  var shared = (a, b) => Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) * Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
  var Marks = class {
    constructor(pen, palette, view, places, visible) {
      this.pen = pen;
      this.palette = palette;
      this.view = view;
      this.places = places;
      this.visible = visible;
    }
    pen;
    palette;
    view;
    places;
    visible;
    /** What a tag should not cover. */
    taken = [];
    draw({ chain, selected }) {
      this.pen.save();
      for (const slice of chain) this.outline(slice, 1);
      if (selected) this.outline(selected, 2);
      chain.forEach((slice, at) => {
        const before = chain[at - 1];
        if (before) this.arrow(before, slice);
      });
      for (const slice of [...chain].reverse()) this.tag(slice);
      this.pen.restore();
    }
    box(slice) {
      const x = (time) => Math.round(Math.max(-1e4, Math.min(1e4, this.view.x(time))));
      const [left, top] = [x(slice.start), topOf(this.places, slice)];
      return { left, right: Math.max(left + 2, x(slice.end)), top, bottom: top + rowHeight };
    }
    outline(slice, thickness) {
      const box = this.box(slice);
      this.taken.push(box);
      this.pen.strokeStyle = this.palette.text;
      this.pen.lineWidth = thickness;
      const [left, top] = [box.left - thickness / 2, box.top - thickness / 2];
      this.pen.strokeRect(left, top, box.right - box.left - 1 + thickness, rowHeight + thickness);
    }
    /** Curves into the start of `to` where there is room. Otherwise, and to the end of a blocked call, it goes straight. */
    arrow(source, target) {
      const [from, to] = [this.box(source), this.box(target)];
      const toEnd = target.lane.kind === "calls";
      const room = to.left - (source.label.cause && source.lane.kind === "calls" ? from.right : from.left);
      const way = to.top > from.top ? 1 : -1;
      const y = from.top + rowHeight / 2;
      const middle = to.top + rowHeight / 2;
      if (to.top === from.top || !toEnd && room > curveWidth / 2) {
        const tip = to.left - 2;
        const x = Math.max(from.left + 1, Math.min(from.right - 2, tip - curveWidth));
        const level = to.top === from.top ? y - 26 : tip - x > 3 * curveWidth ? middle - way * 26 : middle;
        const line = `M${x} ${y}C${x} ${level} ${Math.min(tip - 30, (x + tip) / 2)} ${middle} ${tip - 6} ${middle}`;
        this.stroke(x, y, line, `M${tip} ${middle}l-9 -5v10z`);
        this.taken.push({ left: x - 3, right: x + 12, top: Math.min(y, middle), bottom: Math.max(y, middle) });
        this.taken.push({ left: x, right: tip, top: middle - 6, bottom: middle + 6 });
      } else {
        const within = (box, x2) => Math.max(box.left + 1, Math.min(box.right - 2, x2));
        const x = within(from, toEnd ? to.right - 14 : to.left + 6);
        const [tipX, tipY] = [
          within(to, toEnd ? Math.min(x, to.right - 14) : Math.max(x, to.left + 6)),
          middle - way * (rowHeight / 2 - 3)
        ];
        const bend = (y + tipY) / 2;
        const line = `M${x} ${y}C${x} ${bend} ${tipX} ${bend} ${tipX} ${tipY - way * 6}`;
        this.stroke(x, y, line, `M${tipX} ${tipY}l-5 ${-9 * way}h10z`);
        this.taken.push({ left: tipX - 6, right: tipX + 6, top: Math.min(y, tipY), bottom: Math.max(y, tipY) });
      }
    }
    stroke(x, y, linePath, headPath) {
      const { pen } = this;
      const [line, ends] = [new Path2D(linePath), new Path2D(headPath)];
      ends.moveTo(x + 3, y);
      ends.arc(x, y, 3, 0, 2 * Math.PI);
      pen.lineJoin = "round";
      pen.strokeStyle = this.palette.surface;
      pen.lineWidth = 4.5;
      pen.stroke(line);
      pen.lineWidth = 2.5;
      pen.stroke(ends);
      pen.strokeStyle = pen.fillStyle = this.palette.text;
      pen.lineWidth = 1.75;
      pen.stroke(line);
      pen.fill(ends);
    }
    /** How much a tag here would hide. */
    cost(tag) {
      const { view, visible } = this;
      const outside = (tag.right - tag.left) * tagHeight - shared(tag, { ...visible, left: 0, right: view.width });
      let cost = 100 * outside + this.taken.reduce((sum, box) => sum + 20 * shared(tag, box), 0);
      for (const { row, top } of this.places) {
        if (top > tag.bottom || top + rowHeight < tag.top) continue;
        for (let x = tag.left; x < tag.right; x += 8) {
          const busy = (row.start[firstFrom(row.end, view.time(x))] ?? Infinity) < view.time(x + 8);
          if (busy) cost += shared(tag, { left: x, right: x + 8, top, bottom: top + rowHeight });
        }
      }
      return cost;
    }
    /** Gives a slice's name and source line beside it, or what of them does not fit inside. */
    tag(slice) {
      const { pen, view } = this;
      const box = this.box(slice);
      if (shared(box, { ...this.visible, left: 0, right: view.width }) === 0) return;
      const widthOf = (text2) => Math.min(Math.ceil(pen.measureText(text2).width) + 12, view.width);
      const room = Math.min(view.width, box.right) - Math.max(0, box.left);
      if (room >= widthOf(fullCaption(slice.label))) return;
      const text = room >= widthOf(slice.label.name) ? slice.label.source : describe(slice.label);
      const width = widthOf(text);
      const at = (left, top) => ({ left, right: left + width, top, bottom: top + tagHeight });
      const inView = (left) => Math.max(0, Math.min(left, view.width - width));
      const lefts = [box.left, box.right - width, box.right + 8, box.left - 8 - width].map(inView);
      const spots = [
        at(box.right + 6, box.top + 1),
        ...lefts.flatMap((left) => [at(left, box.bottom + 3), at(left, box.top - tagHeight - 3)]),
        at(box.left - 6 - width, box.top + 1)
      ];
      const costs = spots.map((spot2, order) => this.cost(spot2) + 60 * order);
      const spot = spots[costs.indexOf(Math.min(...costs))];
      if (!spot) return;
      this.taken.push(spot);
      pen.fillStyle = this.palette.text;
      pen.beginPath();
      pen.roundRect(spot.left, spot.top, width, tagHeight, 4);
      pen.fill();
      pen.fillStyle = this.palette.surface;
      pen.fillText(text, spot.left + 6, spot.top + 13, width - 12);
    }
  };

  // page/timeline/pane.ts
  var groupHeight = 24;
  var rowPitch = rowHeight + 2;
  var laneGap = 4;
  var padding = 18;
  var Pane = class {
    constructor(lanes, labels, view) {
      this.lanes = lanes;
      this.labels = labels;
      this.view = view;
      const names = el("div", "names");
      const put = (name, top2) => {
        name.style.top = `${top2}px`;
        names.append(name);
      };
      let top = 0;
      lanes.forEach((lane, at) => {
        const before = lanes[at - 1];
        if (lane.group !== before?.group) {
          if (before) this.groupTops.push(top + 2);
          put(el("div", "group", lane.group), top + 4);
          top += groupHeight;
        }
        const repeated = lane.group === before?.group && lane.name === before.name;
        const name = el("div", "lane", el("span", "", repeated ? "" : lane.name), el("span", "muted", lane.note));
        put(withAttributes(name, { title: `${lane.name} ${lane.note}` }), top);
        for (const row of lane.rows) {
          this.places.push({ lane, row, top });
          top += rowPitch;
        }
        top += laneGap;
      });
      this.height = top + padding;
      names.style.height = `${this.height}px`;
      this.element = el("div", "pane", names, this.canvas);
    }
    lanes;
    labels;
    view;
    element;
    canvas = el("canvas");
    places = [];
    emphasis = { chain: [] };
    pen = penOf(this.canvas);
    groupTops = [];
    height;
    brush;
    locate(item) {
      return locate(this.labels, this.lanes, item);
    }
    /** The slice at a point of the canvas. */
    pick(x, y) {
      const down = y + this.element.scrollTop;
      const place = this.places.find(({ top }) => top - 2 <= down && down < top + rowPitch);
      const [time, reach] = [this.view.time(x), 3 * this.view.grain];
      const slice = place && nearest(this.labels, place.lane, place.row, time, reach);
      return slice && distance(slice, time) <= reach ? slice : void 0;
    }
    /** Where the host has many lanes, keeps them from pushing the GPU's out of view. */
    scrollToDevice() {
      this.element.scrollTop = (this.groupTops[0] ?? 0) - this.element.clientHeight / 3;
    }
    /** Scrolls so that these are in view, or at least the last of them. */
    scrollTo(slices) {
      const { element } = this;
      for (const slice of slices) {
        const top = topOf(this.places, slice);
        element.scrollTop = Math.max(Math.min(element.scrollTop, top - 30), top + 50 - element.clientHeight);
      }
    }
    draw(palette, scenery) {
      const { pen, view } = this;
      const { scrollTop, clientHeight } = this.element;
      const height = Math.min(clientHeight, this.height);
      if (this.brush?.palette !== palette) this.brush = { palette, brush: new Brush(pen, palette, this.labels, view) };
      prepare(pen, view.width, height, palette.font);
      this.drawBackground(palette, scenery, height);
      pen.translate(0, -scrollTop);
      pen.fillStyle = palette.line;
      for (const top of this.groupTops) pen.fillRect(0, top, view.width, 1);
      for (const { row, top } of this.places) {
        if (top + rowHeight < scrollTop || top > scrollTop + height) continue;
        this.brush.brush.paint(row, top, scenery.matches ? 0.18 : 1);
        const matches = scenery.matches?.get(row);
        if (matches) this.brush.brush.paint(matches, top, 1);
      }
      new Marks(pen, palette, view, this.places, { top: scrollTop, bottom: scrollTop + height }).draw(this.emphasis);
    }
    drawBackground(palette, scenery, height) {
      const { pen, view } = this;
      const across = ({ start, end }) => {
        const left = Math.max(0, view.x(start));
        return [left, Math.max(0, Math.min(view.width, view.x(end)) - left)];
      };
      pen.fillStyle = palette.faint;
      for (const time of ticks(view).times) pen.fillRect(Math.round(view.x(time)), 0, 1, height);
      for (const shade of scenery.shades) {
        const [left, width] = across(shade);
        pen.fillStyle = shade.good ? palette.good : palette.muted;
        pen.globalAlpha = 0.08;
        pen.fillRect(left, 0, width, height);
        pen.globalAlpha = 1;
        const spare = width - pen.measureText(shade.text).width;
        if (spare > 16) pen.fillText(shade.text, left + spare / 2, 17);
      }
      const { band } = this.emphasis;
      if (band) {
        const [left, width] = across(band);
        pen.fillStyle = palette.ink("wait", band.cause).colour;
        pen.globalAlpha = 0.07;
        pen.fillRect(left, 0, width, height);
        pen.globalAlpha = 1;
      }
      if (scenery.anchor === void 0) return;
      pen.fillStyle = palette.muted;
      for (let y = 0; y < height; y += 6) pen.fillRect(Math.round(view.x(scenery.anchor)) - 1, y, 1, 3);
    }
  };

  // page/timeline/prediction.ts
  function shadeOutside(intervals, within, text) {
    const starts = [within.start, ...intervals.map(({ end }) => end)];
    return starts.map((start, at) => ({ start, end: intervals[at]?.start ?? within.end, text }));
  }
  var Prediction = class {
    constructor(finding, instance, drawing, view) {
      this.instance = instance;
      this.pane = new Pane(instance.lanes, drawing.labels, view);
      const rows = instance.lanes.flatMap((lane) => lane.rows);
      const { saved, anchor } = instance;
      const { card } = finding;
      const start = Math.min(anchor, ...rows.map((row) => row.start[0] ?? anchor));
      const end = Math.max(saved?.end ?? anchor, ...rows.map((row) => row.end.at(-1) ?? anchor));
      this.shades = shadeOutside([{ start, end }], { start: -Infinity, end: Infinity }, "not simulated");
      if (saved) this.shades.push({ ...saved, text: card.upperBound ? "time saved, at most" : "time saved", good: true });
      const remarks = [
        "The same work as above, simulated with the fix. The two are lined up at the dashed line; waits are left blank here.",
        instance.crowdedOut > 0 && ` ${count(instance.crowdedOut)} overlapping slices are left out.`
      ];
      const heading = el(
        "p",
        "line",
        el("b", "", card.predicted),
        el("span", "good", card.upperBound && "at best ", withArrow(card.times)),
        safetyChip(finding),
        el("span", "muted", rows.length > 0 ? remarks : "This part of the run is left out of this file.")
      );
      this.element = el("div", "prediction", heading, this.pane.element);
    }
    instance;
    element;
    pane;
    shades;
  };

  // page/timeline/ruler.ts
  var rulerHeight = 24;
  var Ruler = class {
    constructor(drawing, view) {
      this.drawing = drawing;
      this.view = view;
      const gpus = [...new Set(drawing.overview.map(({ gpu }) => gpu))];
      const strips = gpus.map((name) => {
        const plots = drawing.overview.map(({ gpu, shares, look }) => gpu === name && occupancyPlot(shares, look));
        return el("div", "strip", plots, gpus.length > 1 && el("span", "", name));
      });
      const overview = el("div", "overview", strips, this.thumb);
      const follow = ({ clientX }) => {
        const box = overview.getBoundingClientRect();
        view.centre(drawing.window.start + length(drawing.window) * (clientX - box.left) / box.width);
      };
      overview.addEventListener("pointerdown", (event) => {
        overview.setPointerCapture(event.pointerId);
        follow(event);
      });
      overview.addEventListener("pointermove", (event) => overview.hasPointerCapture(event.pointerId) && follow(event));
      this.element = el("div", "ruler", el("div", "extent muted", "whole run"), overview, this.extent, this.canvas);
    }
    drawing;
    view;
    element;
    canvas = el("canvas");
    pen = penOf(this.canvas);
    thumb = el("div", "thumb");
    extent = el("div", "extent muted");
    draw(palette) {
      const { pen, view } = this;
      const { window } = this.drawing;
      const share = (time) => Math.max(0, Math.min(1, (time - window.start) / length(window)));
      this.thumb.style.left = `min(${100 * share(view.start)}%, 100% - 4px)`;
      this.thumb.style.width = `${100 * (share(view.end) - share(view.start))}%`;
      const extent = `${duration(length(view))} in view`;
      if (this.extent.textContent !== extent) fill(this.extent, extent);
      prepare(pen, view.width, rulerHeight, palette.font);
      const { step, times } = ticks(view);
      for (const time of times) {
        const [x, text] = [Math.round(view.x(time)), moment(time - view.origin, step)];
        pen.fillStyle = palette.line;
        pen.fillRect(x, 6, 1, rulerHeight);
        pen.fillStyle = palette.muted;
        if (x + 5 + pen.measureText(text).width < view.width) pen.fillText(text, x + 5, 17);
      }
    }
  };

  // page/passages.ts
  var squeezed = (text) => text.toLowerCase().replace(/\s+/g, "");
  function findPassages(query, within = document.body) {
    if (within.matches("script, noscript, option, .search, .tooltip")) return [];
    if (!squeezed(within.textContent ?? "").includes(squeezed(query))) return [];
    const inner = [...within.children].flatMap((child) => findPassages(query, child));
    return inner.length > 0 || within.querySelector("section, .search") ? inner : [within];
  }
  function markPassage(passage) {
    document.querySelector(".found")?.classList.remove("found");
    passage?.classList.add("found");
  }
  function revealPassage(passage) {
    for (let fold = passage.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
      fold.open = true;
    }
    passage.scrollIntoView({ block: "nearest" });
  }

  // page/timeline/matches.ts
  function filtered(row, wanted) {
    let size = 0;
    for (let at = 0; at < row.label.length; at++) size += wanted[row.label[at] ?? 0] ?? 0;
    const [label, start, end] = [new Uint32Array(size), new Float64Array(size), new Float64Array(size)];
    const item = new Int32Array(size);
    for (let at = 0, kept = 0; kept < size; at++) {
      if (!wanted[row.label[at] ?? 0]) continue;
      label[kept] = row.label[at] ?? 0;
      start[kept] = row.start[at] ?? 0;
      end[kept] = row.end[at] ?? 0;
      item[kept++] = at;
    }
    return { label, start, end, item, link: new Int32Array() };
  }
  function textOf(label) {
    const { cause, look } = label;
    const kind = cause === null ? lookNames[look] : `${cause} waiting for ${meaning(cause)}`;
    return [describe(label), label.fullName, label.facts, kind].join("\n").toLowerCase();
  }
  function holds(text, part) {
    for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
      if (!/\d$/.test(part) || !/\d/.test(text.charAt(at + part.length))) return true;
    }
    return false;
  }
  function wordsOf(query) {
    return query.split(/[\s(),]+/).filter((word) => !/^(x\d+|at|in|on|)$/.test(word));
  }
  var Matches = class {
    constructor(drawing, parts) {
      this.drawing = drawing;
      const texts = drawing.labels.map(textOf);
      const wantedByRest = /* @__PURE__ */ new Map();
      for (const lane of [...drawing.lanes, ...drawing.instances.flatMap(({ lanes }) => lanes)]) {
        const name = `${lane.group} ${lane.name} ${lane.note}`.toLowerCase();
        const rest = parts.filter((part) => !holds(name, part));
        const wanted = wantedByRest.get(rest.join()) ?? Uint8Array.from(texts, (text) => Number(parts.length > 0 && rest.every((part) => holds(text, part))));
        wantedByRest.set(rest.join(), wanted);
        for (const row of lane.rows) this.byRow.set(row, filtered(row, wanted));
      }
      const all = drawing.lanes.flatMap((lane) => lane.rows.map((row) => ({ lane, row, matches: this.byRow.get(row) ?? row }))).filter(({ matches }) => matches.item.length > 0);
      const once = all.filter(({ lane }) => lane.kind !== "engine");
      this.rows = once.length > 0 ? once : all;
      this.count = this.rows.reduce((sum, { matches }) => sum + matches.item.length, 0);
    }
    drawing;
    byRow = /* @__PURE__ */ new Map();
    count;
    rows;
    /** The neighbour of a match, going round at the ends. Matches go by start, then by row, then by their order in it. */
    next(direction, after) {
      return (after && this.beside(direction, after)) ?? this.beside(direction, void 0, -direction * Infinity);
    }
    firstFrom(time) {
      return this.beside(1, void 0, time) ?? this.next(1, void 0);
    }
    /** Counts from 1. */
    numberOf(slice) {
      return this.countsBefore(slice, slice.start).reduce((sum, count2) => sum + count2, 1);
    }
    countsBefore(slice, time) {
      const own = this.rows.findIndex(({ row }) => row === slice?.row);
      return this.rows.map(
        ({ matches }, number) => slice && number === own ? matches.item.indexOf(slice.index) : firstFrom(matches.start, number < own ? time + 1 : time)
      );
    }
    beside(direction, after, time = after?.start ?? 0) {
      const counts = this.countsBefore(after, time);
      const candidates = this.rows.flatMap(({ lane, row, matches }, number) => {
        const at = (counts[number] ?? 0) + (direction < 0 ? -1 : Number(row === after?.row));
        return sliceAt(this.drawing.labels, lane, row, matches.item[at] ?? -1) ?? [];
      });
      return candidates.sort((a, b) => a.start - b.start).at(direction > 0 ? 0 : -1);
    }
  };

  // page/timeline/search.ts
  var typingPause = 250;
  var Search = class {
    constructor(drawing, host) {
      this.drawing = drawing;
      this.host = host;
      withAttributes(this.input, { type: "text", placeholder: "Search any name, line or text", "aria-label": "Search" });
      let timer = 0;
      this.input.addEventListener("input", () => {
        clearTimeout(timer);
        timer = setTimeout(() => this.update(), typingPause);
      });
      this.input.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && this.step(shiftKey ? -1 : 1));
      this.element = el(
        "div",
        "search",
        icon("M11 11l3 3M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9"),
        this.input,
        this.tally,
        button("square", icon("M10 4L6 8l4 4"), () => this.step(-1), "Previous match"),
        button("square", icon("M6 4l4 4-4 4"), () => this.step(1), "Next match")
      );
    }
    drawing;
    host;
    element;
    input = el("input");
    tally = el("output", "muted");
    query = "";
    matches;
    current;
    passages = [];
    passage = 0;
    /** The matching slices of each row, while there are any. */
    get byRow() {
      return this.matches?.byRow;
    }
    clear() {
      this.input.value = "";
      this.update();
    }
    /** Goes to the first match if the query is new, and tells whether it is. */
    update() {
      const query = this.input.value.trim().toLowerCase().replace(/\s+/g, " ");
      if (query === this.query) return false;
      const { labels, lanes, operations } = this.drawing;
      const id = Number(/^op(\d+)$/.exec(query)?.[1] ?? Infinity);
      const byId = id < operations ? locate(labels, lanes, id) : void 0;
      this.query = query;
      this.matches = query && !byId ? this.matching([query]) ?? this.matching(wordsOf(query)) : void 0;
      this.current = byId ?? this.matches?.firstFrom(this.host.from());
      this.passages = query && !this.current ? findPassages(query) : [];
      this.passage = 0;
      this.element.classList.toggle("active", query !== "");
      this.show();
      return true;
    }
    matching(parts) {
      const matches = new Matches(this.drawing, parts);
      return matches.count > 0 ? matches : void 0;
    }
    step(direction) {
      const unseen = this.passages.length > 0 && !this.passages[this.passage]?.matches(".found");
      if (!this.update() && !unseen) {
        this.current = this.matches?.next(direction, this.current) ?? this.current;
        this.passage = (this.passage + direction + this.passages.length) % this.passages.length;
        this.show();
      }
      const passage = this.passages[this.passage];
      markPassage(passage);
      if (passage) revealPassage(passage);
    }
    show() {
      const { current: current2, matches, passages } = this;
      const place = current2 ? `${count(matches?.numberOf(current2) ?? 1)} of ${count(matches?.count ?? 1)}` : passages.length > 0 && `${this.passage + 1} of ${count(passages.length)} in the text`;
      fill(this.tally, this.query && (place || "no match"));
      markPassage();
      this.host.changed();
      if (current2) this.host.found(current2);
    }
  };

  // page/timeline/toolbar.ts
  var Toolbar = class {
    element;
    predicting = withAttributes(el("input"), { type: "checkbox", role: "switch" });
    choices = /* @__PURE__ */ new Map();
    constructor(findings, search, actions) {
      for (const { name, row, fix } of findings) {
        this.choices.set(
          row,
          button("square", name, () => actions.showFinding(row), `Finding ${name}: ${fix}`)
        );
      }
      this.predicting.addEventListener("change", () => actions.predict(this.predicting.checked));
      this.element = el(
        "div",
        "toolbar",
        findings.length > 0 && [
          el("div", "choices", el("span", "muted", "Finding"), [...this.choices.values()]),
          el("label", "switch", this.predicting, "Predicted after the fix")
        ],
        search,
        el(
          "div",
          "choices",
          button("square", icon("M3 8h10"), () => actions.zoom(1 / 2), "Zoom out"),
          button("square", icon("M3 8h10M8 3v10"), () => actions.zoom(2), "Zoom in"),
          button("square", icon("M2 3v10M14 3v10M4 8h8M6 6L4 8l2 2M10 6l2 2-2 2"), actions.showAll, "Whole run")
        )
      );
    }
    markFinding(shown) {
      for (const [row, choice] of this.choices) choice.setAttribute("aria-pressed", String(row === shown));
    }
  };

  // page/timeline/tooltip.ts
  var Tooltip = class {
    element = withAttributes(el("div", "tooltip"), { hidden: "" });
    constructor(signal) {
      for (const event of ["scroll", "keydown", "blur", "resize", "pointerdown"]) {
        addEventListener(event, () => this.hide(), { capture: true, signal });
      }
    }
    show(slice, x, y) {
      const { element } = this;
      element.hidden = false;
      fill(element, tooltipContent(slice));
      const left = Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - element.offsetWidth - 8));
      const below = y + 18 + element.offsetHeight < innerHeight;
      element.style.translate = `${left}px ${below ? y + 18 : y - 10 - element.offsetHeight}px`;
    }
    hide() {
      this.element.hidden = true;
    }
  };

  // page/timeline/viewport.ts
  var shortest = 20;
  var margin = 0.04;
  var Viewport = class {
    constructor(span, origin, changed) {
      this.origin = origin;
      this.changed = changed;
      this.limits = { start: span.start - margin * length(span), end: span.end + margin * length(span) };
    }
    origin;
    changed;
    start = 0;
    end = 1;
    /** In CSS pixels. */
    width = 1;
    limits;
    /** Nanoseconds per pixel. */
    get grain() {
      return length(this) / this.width;
    }
    x(time) {
      return (time - this.start) / this.grain;
    }
    time(x) {
      return this.start + x * this.grain;
    }
    fit(interval) {
      const size = this.allowed(length(interval) * (1 + 2 * margin));
      this.place((interval.start + interval.end - size) / 2, size);
    }
    centre(time) {
      this.place(time - length(this) / 2, length(this));
    }
    pan(pixels) {
      this.place(this.time(pixels), length(this));
    }
    /** Keeps the moment at `x` where it is. A factor over 1 zooms in. */
    zoom(factor, x = this.width / 2) {
      const size = this.allowed(length(this) / factor);
      this.place(this.time(x) - size * x / this.width, size);
    }
    allowed(size) {
      return Math.max(shortest, Math.min(size, length(this.limits)));
    }
    place(start, size) {
      this.start = Math.max(this.limits.start, Math.min(start, this.limits.end - size));
      this.end = this.start + size;
      this.changed();
    }
  };

  // page/timeline/timeline.ts
  var hint = "Click a bar for its source line, and for what it waited for. Waits of a few microseconds are not drawn.";
  var shortestAroundMatch = 2e3;
  var Timeline = class {
    constructor(findings, drawing, signal) {
      this.findings = findings;
      this.drawing = drawing;
      const view = new Viewport(drawing.span, drawing.window.start, () => this.redraw());
      this.view = view;
      this.tooltip = new Tooltip(signal);
      this.recorded = this.listenTo(new Pane(drawing.lanes, drawing.labels, view));
      this.ruler = new Ruler(drawing, view);
      this.search = new Search(drawing, {
        from: () => view.start,
        changed: () => this.redraw(),
        found: (slice) => this.zoomTo(slice)
      });
      this.toolbar = new Toolbar(findings, this.search.element, {
        showFinding: (row) => this.showFinding(row),
        predict: (on) => this.predict(on),
        zoom: (factor) => this.zoom(factor),
        showAll: () => view.fit(drawing.window)
      });
      const leftOut = drawing.leftOut.map((sentence2) => el("p", "left-out", sentence2));
      const lanes = [this.ruler.element, this.recorded.element, this.predictionHolder];
      const card = el("div", "card timeline", this.toolbar.element, leftOut, lanes, this.details, legend(drawing));
      this.element = el(
        "div",
        "",
        withAttributes(card, { tabindex: 0, "aria-label": "Timeline" }),
        shortcutHelp(),
        this.tooltip.element
      );
      listenToKeys(card, this.shortcuts(card));
      const resizing = new ResizeObserver(() => this.draw());
      resizing.observe(this.recorded.element);
      signal.addEventListener("abort", () => resizing.disconnect());
      const recolour = () => {
        this.palette = new Palette();
        this.redraw();
      };
      document.addEventListener(themeChanged, recolour, { signal });
      this.select(this.recorded, void 0);
      view.fit(length(drawing.typical) > 0 ? drawing.typical : drawing.window);
      this.showFinding(findings[0]?.row);
      requestAnimationFrame(() => {
        this.recorded.scrollToDevice();
        this.recorded.scrollTo(this.recorded.emphasis.chain);
      });
    }
    findings;
    drawing;
    element;
    view;
    recorded;
    ruler;
    search;
    toolbar;
    predictionHolder = el("div");
    details = withAttributes(el("div", "details"), { "aria-live": "polite" });
    tooltip;
    palette = new Palette();
    prediction;
    finding;
    selection;
    frame = 0;
    /** Scrolls the page to the timeline, and gives it the keyboard. */
    reveal() {
      this.element.querySelector(".timeline")?.focus({ preventScroll: true });
      this.element.closest("section")?.scrollIntoView();
    }
    showInterval(interval) {
      this.view.fit(interval);
    }
    showFinding(row = -1) {
      const [finding, instance] = [this.findings.find((each) => each.row === row), this.drawing.instances[row]];
      if (!finding || !instance) return;
      const chain = instance.chain.flatMap((item) => this.recorded.locate(item) ?? []);
      this.finding = finding;
      this.selection = void 0;
      this.recorded.emphasis = { chain, band: { ...instance.wait, cause: finding.cause } };
      this.toolbar.markFinding(row);
      this.view.fit(instance.view);
      this.predict(this.prediction !== void 0);
      const select = (slice) => this.goTo(this.recorded, slice);
      fill(this.details, instanceDetails(finding, instance, chain, select));
    }
    predict(on) {
      const [finding, instance] = [this.finding, this.drawing.instances[this.finding?.row ?? -1]];
      if (this.selection && this.selection.pane !== this.recorded) this.select(this.recorded, void 0);
      this.prediction = on && finding && instance ? new Prediction(finding, instance, this.drawing, this.view) : void 0;
      this.toolbar.predicting.checked = this.prediction !== void 0;
      fill(this.predictionHolder, this.prediction?.element);
      this.element.classList.toggle("comparing", this.prediction !== void 0);
      if (this.prediction) this.listenTo(this.prediction.pane);
      const { chain, selected } = this.recorded.emphasis;
      this.recorded.scrollTo(chain);
      this.mirror(this.recorded, selected ?? chain.at(-1));
      this.redraw();
    }
    listenTo(pane) {
      listenToPointer(pane, this.view, this.tooltip, (slice) => this.select(pane, slice));
      pane.element.addEventListener("scroll", () => this.redraw());
      return pane;
    }
    select(pane, slice) {
      this.selection = slice && { pane, slice };
      const [link2, own] = slice ? [pane.locate(slice.link), pane.locate(slice.item)] : [];
      const chain = (slice?.label.look === "wait" ? [link2, own] : link2 ? [link2, slice] : []).flatMap((end) => end ?? []);
      pane.emphasis = { chain, selected: slice };
      this.mirror(pane, slice);
      const select = (other) => this.goTo(pane, other);
      fill(this.details, slice ? sliceDetails(slice, pane, this.drawing, select) : el("p", "muted", hint));
      this.redraw();
    }
    /** Points out the same operation or call in the other pane. */
    mirror(from, slice) {
      const other = from === this.recorded ? this.prediction?.pane : this.recorded;
      if (!other) return;
      const same = other.locate(slice?.item ?? -1);
      other.emphasis = { chain: same ? [same] : [], selected: same };
      other.scrollTo(other.emphasis.chain);
    }
    goTo(pane, slice) {
      if (!slice) return;
      const { view } = this;
      this.select(pane, slice);
      pane.scrollTo([slice]);
      if (slice.end < view.start || slice.start > view.end) view.centre(slice.start);
      if (document.activeElement === document.body) this.details.parentElement?.focus({ preventScroll: true });
    }
    zoomTo(slice) {
      const around = Math.max(shortestAroundMatch, 2 * length(slice));
      this.view.fit({ start: slice.start - around, end: slice.end + around });
      this.goTo(this.recorded, slice);
    }
    /** Moves the selection along its row or across rows. It starts from the middle of the view. */
    moveSelection(along, across) {
      const { labels } = this.drawing;
      const { pane = this.recorded, slice = pane.emphasis.chain.at(-1) } = this.selection ?? {};
      if (slice && along !== 0) {
        this.goTo(pane, sliceAt(labels, slice.lane, slice.row, slice.index + along));
        return;
      }
      const { view } = this;
      const time = view.time(this.focusX(slice));
      const places = across < 0 ? [...pane.places].reverse() : pane.places;
      const inView = places.slice(places.findIndex(({ row }) => row === slice?.row) + 1).flatMap(({ lane, row }) => nearest(labels, lane, row, time) ?? []).find(({ start, end }) => end >= view.start && start <= view.end);
      this.goTo(pane, inView);
    }
    /** The middle of what is in view of a slice, or else of the view. */
    focusX(slice) {
      const { view } = this;
      const [left, right] = slice ? [Math.max(0, view.x(slice.start)), Math.min(view.width, view.x(slice.end))] : [1, 0];
      return left <= right ? (left + right) / 2 : view.width / 2;
    }
    zoom(factor) {
      this.view.zoom(factor, this.focusX(this.selection?.slice ?? this.recorded.emphasis.chain.at(-1)));
    }
    shortcuts(card) {
      const { view } = this;
      return {
        "w + =": () => this.zoom(1.5),
        "s -": () => this.zoom(1 / 1.5),
        "a d": (key) => view.pan(view.width / (key === "a" ? -8 : 8)),
        "ArrowLeft ArrowRight": (key) => view.pan(view.width / (key === "ArrowLeft" ? -25 : 25)),
        ", .": (key) => this.moveSelection(key === "," ? -1 : 1, 0),
        "ArrowUp ArrowDown": (key) => this.moveSelection(0, key === "ArrowUp" ? -1 : 1),
        f: () => view.fit(this.selection?.slice ?? this.recorded.emphasis.band ?? this.drawing.typical),
        "0": () => view.fit(this.drawing.window),
        "1 2 3 4 5 6 7 8 9": (key) => this.showFinding(this.findings.find(({ card: card2 }) => card2.number === +key)?.row),
        p: () => this.predict(this.prediction === void 0),
        "/": () => this.search.input.select(),
        Escape: () => {
          this.search.clear();
          this.select(this.recorded, void 0);
          card.focus({ preventScroll: true });
        }
      };
    }
    redraw() {
      this.frame ||= requestAnimationFrame(() => this.draw());
    }
    draw() {
      cancelAnimationFrame(this.frame);
      this.frame = 0;
      const { palette, prediction, drawing, view } = this;
      view.width = Math.max(1, this.recorded.canvas.clientWidth);
      const shared2 = { matches: this.search.byRow, anchor: prediction?.instance.anchor };
      this.ruler.draw(palette);
      this.recorded.draw(palette, { ...shared2, shades: shadeOutside(drawing.shown, drawing.span, "left out") });
      prediction?.pane.draw(palette, { ...shared2, shades: prediction.shades });
      const [from, to] = [view.start, view.end].map((time) => Math.round(time - view.origin));
      this.recorded.canvas.setAttribute("aria-label", `From ${from} to ${to} ns`);
    }
  };

  // page/unpack.ts
  var Reader = class {
    constructor(bytes) {
      this.bytes = bytes;
    }
    bytes;
    at = 0;
    /** Times pass 32 bits, so this multiplies rather than shifts. */
    number() {
      let byte = this.bytes[this.at++] ?? 0;
      let value = byte & 127;
      for (let scale = 128; byte >= 128; scale *= 128) {
        byte = this.bytes[this.at++] ?? 0;
        value += (byte & 127) * scale;
      }
      return value;
    }
    text() {
      const size = this.number();
      this.at += size;
      return new TextDecoder().decode(this.bytes.subarray(this.at - size, this.at));
    }
    row(count2) {
      const label = new Uint32Array(count2);
      const start = new Float64Array(count2);
      const end = new Float64Array(count2);
      for (let at = 0; at < count2; at++) label[at] = this.number();
      for (let at = 0; at < count2; at++) end[at] = this.number();
      for (let at = 0, time = 0; at < count2; at++) {
        const code = this.number();
        time += code & 1 ? -(code + 1) / 2 : code / 2;
        start[at] = time;
        time += end[at] ?? 0;
        end[at] = time;
      }
      return { label, start, end, item: this.references(count2), link: this.references(count2) };
    }
    references(count2) {
      const items = new Int32Array(count2);
      for (let at = 0, last = 0; at < count2; at++) {
        const code = this.number();
        last += code & 1 ? code >>> 1 : -(code >>> 1);
        items[at] = code === 0 ? -1 : last;
      }
      return items;
    }
  };
  async function inflate(base64) {
    const letters = atob(base64);
    const deflated = new Uint8Array(letters.length);
    for (let at = 0; at < letters.length; at++) deflated[at] = letters.charCodeAt(at);
    const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }
  async function unpackDrawing(process) {
    if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
    const reader = new Reader(await inflate(document.getElementById(`drawing-${process}`)?.textContent ?? ""));
    const header = JSON.parse(reader.text());
    const read = (lanes) => lanes.map((lane) => ({ ...lane, rows: lane.rows.map((count2) => reader.row(count2)) }));
    return {
      ...header,
      lanes: read(header.lanes),
      instances: header.instances.map((instance) => ({ ...instance, lanes: read(instance.lanes) })),
      labels: header.labels.map(({ look, cause, texts }) => {
        const [name = "", source = "", fullName = "", facts = ""] = texts.map((id) => header.texts[id]);
        return { look, cause, name, source, fullName, facts };
      })
    };
  }

  // page/process_view.ts
  function processPicker(index, choose) {
    const options = report.processes.map(({ name }) => el("option", "", name));
    const picker = withAttributes(el("select", "", options), { id: "picker" });
    picker.selectedIndex = index;
    picker.addEventListener("change", () => {
      choose(picker.selectedIndex);
      document.getElementById("picker")?.focus();
    });
    return el("label", "picker", el("span", "muted", "The rest of this page is about"), picker);
  }
  var ProcessView = class {
    /** `choose` is given where the process is one of several. */
    constructor(index, process, choose) {
      this.index = index;
      this.process = process;
      const blocks = layOut(process.blocks, {
        member: choose && process.name,
        timeline: this.timelineHolder,
        charts: this.chartsHolder,
        showFinding: ({ row }) => this.showFinding(row),
        showProcess: (other) => choose?.(other)
      });
      this.element = el("div", choose ? "member" : "", choose && processPicker(index, choose), blocks);
      this.loaded = this.load().catch((error) => {
        fill(this.timelineHolder, notice("Warning:", `The timeline cannot be read. Was this file cut short? (${error})`));
        return void 0;
      });
    }
    index;
    process;
    element;
    loaded;
    closing = new AbortController();
    timelineHolder = el("div", "", el("p", "card placeholder", "Unpacking the timeline\u2026"));
    chartsHolder = el("div", "charts");
    async showFinding(row) {
      const timeline = await this.loaded;
      timeline?.showFinding(row);
      timeline?.reveal();
    }
    close() {
      this.closing.abort();
    }
    async load() {
      if (!this.element.contains(this.timelineHolder)) return void 0;
      const drawing = await unpackDrawing(this.index);
      if (this.closing.signal.aborted) return void 0;
      const timeline = new Timeline(findingsOf(this.process), drawing, this.closing.signal);
      const show = (interval) => {
        timeline.showInterval(interval);
        timeline.reveal();
      };
      fill(this.timelineHolder, timeline.element);
      fill(this.chartsHolder, occupancyChart(drawing, show), iterationChart(drawing, show));
      return timeline;
    }
  };

  // page/main.ts
  var isJob = report.processes.length > 1;
  var processHolder = el("div");
  var current;
  function showProcess(index) {
    const process = report.processes[index];
    if (!process || current?.index === index) return current;
    current?.close();
    current = new ProcessView(index, process, isJob ? showProcess : void 0);
    processHolder.style.minHeight = `${processHolder.offsetHeight}px`;
    fill(processHolder, current.element);
    current.loaded.then(() => processHolder.style.removeProperty("min-height"));
    markChosenProcess(index);
    return current;
  }
  document.title = `whywait: ${report.title}`;
  document.body.append(
    el(
      "header",
      "",
      el("span", "wordmark", "why", el("b", "", "wait")),
      el("span", "subject", report.title),
      themeButton()
    ),
    el(
      "main",
      "",
      layOut(report.job, {
        showProcess: (index) => showProcess(index)?.element.scrollIntoView(),
        showFinding: ({ process, row }) => showProcess(process)?.showFinding(row)
      }),
      processHolder
    )
  );
  showProcess(report.first);
})();
