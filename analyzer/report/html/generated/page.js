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
  function button(className, content, action, name = "") {
    const element = el("button", className, content);
    element.addEventListener("click", action);
    return name ? withAttributes(element, { title: name, "aria-label": name }) : element;
  }
  function section(id, title2, remark, ...children) {
    const heading = el("div", "heading", el("h2", "", title2), remark && el("p", "muted", remark));
    return withAttributes(el("section", "", heading, children), { id });
  }
  function table(headings, rows) {
    const cells = headings.map((heading) => el("th", "", heading));
    for (const [column, heading] of cells.entries()) {
      if (rows.some((row) => row.cells[column]?.hasChildNodes())) continue;
      for (const cell of [heading, ...rows.flatMap((row) => row.cells[column] ?? [])]) cell.hidden = true;
    }
    return el("div", "card table", el("table", "", el("thead", "", el("tr", "", cells)), el("tbody", "", rows)));
  }
  function tableRow(...cells) {
    const row = cells.map((cell) => el("td", "", cell));
    return el("tr", "", row);
  }
  function sized(element, share) {
    element.style.width = `${100 * Math.min(1, Math.max(0, share))}%`;
    return element;
  }

  // page/report.ts
  var report = JSON.parse(document.getElementById("report")?.textContent ?? "");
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
  function percent(share) {
    if (share <= 0) return "0%";
    return share < 1e-3 ? "<0.1%" : `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
  }
  var count = (value) => Math.round(value).toLocaleString("en-US");
  var letter = (index) => String.fromCharCode(97 + index);
  var withArrow = (change2) => change2.replace(" -> ", " \u2192 ");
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
    stream_order: ["ordered", "level"],
    event_wait: ["ordered", "rising"],
    default_stream: ["ordered", "crossed"],
    copying: ["ordered", "falling"],
    collective: ["ordered", "dotted"],
    sm_capacity: ["held", "rising"],
    copy_engine: ["held", "falling"],
    shared_channel: ["held", "crossed"],
    context_switch: ["held", "upright"],
    dispatch: ["other", "level"],
    tracer: ["other", "falling"],
    unknown: ["other", "crossed"]
  };
  var lookNames = {
    compute: "compute",
    collective: "collective",
    h2d: "H2D",
    d2h: "D2H",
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
    const swatch = el("span", `${className} textured`);
    swatch.style.color = `var(${variable})`;
    swatch.style.setProperty("--texture", `url("data:image/svg+xml,${encodeURIComponent(tile)}")`);
    return swatch;
  }
  function lookSwatch(look, className = "swatch") {
    const swatch = el("span", className);
    swatch.style.background = `var(--${look})`;
    return swatch;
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

  // page/sections/verdict.ts
  var longestHeadline = 80;
  function notices(warnings) {
    return warnings.map((warning) => el("p", "notice", el("b", "", "Warning "), warning));
  }
  function bullets(className, sentences) {
    const items = sentences.map((sentence) => el("li", "", sentence));
    return items.length > 0 && el("ul", className, items);
  }
  function headline(tag, text) {
    const sentence = text.search(/\. [A-Z]/) + 1 || text.length;
    const clause = text.search(/[:,] (?!or )/) + 1 || sentence;
    const cut = sentence > longestHeadline ? Math.min(clause, sentence) : sentence;
    return [el(tag, "headline", text.slice(0, cut)), cut < text.length && el("p", "lead", text.slice(cut))];
  }
  function verdictSection(process, tag) {
    return el(
      "section",
      "verdict",
      el("div", "", headline(tag, process.verdict), el("p", "muted", process.window)),
      bullets("reasons", process.reasons)
    );
  }
  function withCode(sentence) {
    return sentence.split(/`([^`]+)`/).map((part, at) => at % 2 === 1 ? el("code", "", part) : part);
  }
  function limitsSection(process) {
    const sentences = [...[process.quality, ...process.limits].map(withCode), ...report.notes];
    return section("limits", "How far to trust this", "", bullets("limits", sentences));
  }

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
  function occupancyChart(process, drawing, show) {
    const { window } = drawing;
    const at = (share) => window.start + share * length(window);
    const rows = drawing.occupancy.map(({ device: index, look, shares }) => {
      const device = process.devices[index];
      const area = occupancyPlot(shares, look);
      area.addEventListener("click", ({ clientX }) => {
        const box = area.getBoundingClientRect();
        const share = (clientX - box.left) / box.width;
        show({ start: at(share - 0.02), end: at(share + 0.02) });
      });
      const name = `${process.devices.length > 1 ? `GPU ${device?.id} ` : ""}${lookNames[look]}`;
      return [el("span", "engine", name, el("span", "muted", percent(device?.busy[look] ?? 0))), area];
    });
    const times = axis([0, 0.5, 1].map((share) => share > 0 ? duration(share * length(window)) : "0"));
    const card = el("div", "card occupancy", rows, el("span"), times);
    card.style.gridTemplateRows = `repeat(${rows.length}, 1fr) auto`;
    return section("occupancy", "Engine occupancy", "Share of the time busy, from 0 to 100%", card);
  }
  function iterationChart(process, drawing, show) {
    const { iterations } = process;
    const { bars, perBar } = drawing.iterations;
    if (!iterations || bars.length === 0) return null;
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
      bullets("", [
        ...perBar > 1 ? [`Each bar is the slowest of ${count(perBar)} iterations.`] : [],
        ...iterations.slow
      ])
    );
    const remark = `Median ${duration(iterations.median)} (dashed), worst ${duration(iterations.worst)}`;
    return section("iterations", "Time per iteration", remark, card);
  }

  // page/sections/devices.ts
  var smallestShare = 1e-3;
  function shareRow(name, remark, bars, figure) {
    const words = el("span", "words", name, el("span", "muted", remark));
    return el("div", "share", words, el("span", "track", bars), el("span", "figure", figure));
  }
  function causeRows(shares) {
    const causes = Object.entries(shares).sort((a, b) => b[1] - a[1]);
    const shown = causes.filter(([cause, share]) => share >= smallestShare || cause === "unknown");
    const rest = causes.filter((entry) => !shown.includes(entry)).map(([cause]) => cause);
    return [
      shown.map(
        ([cause, share]) => shareRow(el("code", "", cause), meaning(cause), sized(causeSwatch(cause, "bar"), share), percent(share))
      ),
      rest.length > 0 && el("p", "muted", `Under ${percent(smallestShare)} each: ${rest.join(", ")}`),
      causes.length === 0 && el("p", "muted", "None seen.")
    ];
  }
  function overlapRows(device) {
    const rows = device.overlaps.flatMap(({ title: title2, achieved, possible, limitedBy }) => {
      if (achieved === null) return [];
      const bars = [sized(el("span", "bar possible"), possible ?? 0), sized(el("span", "bar achieved"), achieved)];
      const most = el("span", "muted", possible === null ? "" : ` of ${percent(possible)}`);
      return [shareRow(title2, limitedBy, bars, [percent(achieved), most])];
    });
    return rows.length > 0 ? rows : el("p", "muted", "Nothing here could overlap.");
  }
  function panel(title2, remark, rows) {
    return el("div", "", el("h3", "", title2, el("span", "muted", remark)), rows);
  }
  function deviceSection(device) {
    const stalls = panel("No kernel ran", "share of the window, by cause", causeRows({ unknown: 0, ...device.stalls }));
    const held = panel("Ready, but held", "share of the window", causeRows(device.held));
    const overlap = panel("Overlap", "achieved, of what is possible", overlapRows(device));
    const card = el("div", "card device", stalls, el("div", "stack", held, overlap));
    return section(`gpu-${device.id}`, "Where the time went", device.title, card);
  }

  // page/sections/findings.ts
  var sitesShown = 4;
  function safetyChip(finding) {
    return el("span", finding.conditional ? "chip conditional" : "chip safe", finding.safety);
  }
  function sites(texts) {
    const rest = texts.slice(sitesShown);
    return [
      bullets("sites", texts.slice(0, sitesShown)),
      rest.length > 0 && el("details", "", el("summary", "muted", `and ${rest.length} more`), bullets("sites", rest))
    ];
  }
  function change({ finding, show }, at, together) {
    const title2 = el("button", "plain", together.length > 1 && el("span", "muted", `${letter(at)}) `), finding.fix);
    const part = el(
      "div",
      "change",
      el("div", "title", el("h3", "", title2), causeChip(finding.cause), safetyChip(finding)),
      el("p", "", finding.diagnosis),
      finding.code.length > 0 && el("pre", "", finding.code.join("\n")),
      finding.assumes && el("p", "assumes", el("b", "", finding.conditional ? "Only if: " : "Assumes: "), finding.assumes),
      sites(finding.sites)
    );
    part.addEventListener("click", ({ target }) => {
      const elsewhere = target instanceof Element && target.closest("pre, summary");
      if (target === title2 || !elsewhere && getSelection()?.isCollapsed !== false) show();
    });
    return part;
  }
  function score({ finding, show, scope }) {
    return el(
      "div",
      "score",
      el("div", "gain", finding.upperBound && el("small", "", "up to "), `\u2212${percent(finding.gain)}`),
      el("div", "saving", sized(el("span"), 1 - finding.gain)),
      el("p", "", withArrow(finding.change).replace(/ \([^(]*\)$/, "")),
      el("p", "muted", finding.range, finding.relation),
      scope && el("p", "muted", scope),
      button("show", ["Show in timeline", icon("M8 3v10M4 9l4 4 4-4")], show)
    );
  }
  function findingCards(entries) {
    if (entries.length === 0) {
      return el("p", "card nothing", el("b", "", "No findings. "), "No change that whywait can predict is worth making.");
    }
    return entries.map((entry) => {
      const together = entries.filter(({ finding }) => finding.number === entry.finding.number);
      if (entry !== together[0]) return null;
      const lead = together.length > 1 && el("p", "together", `These ${together.length} changes gain only together`);
      const number = el("span", "number", String(entry.finding.number));
      return el("article", "card finding", number, el("div", "changes", lead, together.map(change)), score(entry));
    });
  }
  function findingsSection(process, show, folded) {
    const dismissed = [...new Set(process.dismissed.map(({ title: title2 }) => title2))].map((title2) => {
      const texts = process.dismissed.filter((change2) => change2.title === title2).map(({ text }) => text);
      return el("div", "dismissed", el("h3", "", title2), bullets("", texts));
    });
    const content = [
      findingCards(process.findings.map((finding, index) => ({ finding, show: () => show(index) }))),
      bullets("combined", process.combined.map(withArrow)),
      dismissed
    ];
    if (folded && process.findings.length + dismissed.length === 0) return null;
    if (folded) return el("details", "own", el("summary", "", `Findings of ${process.name} alone`), content);
    return section("findings", "Findings", (process.findings.at(-1)?.number ?? 0) > 1 && "Largest gain first", content);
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
    const swatch = label.cause ? causeSwatch(label.cause) : lookSwatch(label.look);
    return el("span", "name", swatch, el("code", "", label.name), label.source && el("code", "muted", label.source));
  }
  function timing(slice) {
    const { cause, look } = slice.label;
    const time = duration(length(slice));
    if (cause === null) return time;
    return look === "wait" ? `${time} waiting for ${meaning(cause)}` : `${time}, blocking its thread (${cause})`;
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
    const relations = label.look === "wait" ? [related("held up by ", slice.link), related("holding up ", item)] : [related("issued by ", slice.link), waitsOf(slice, drawing).map(waited)];
    return [
      el("p", "line", title(slice), el("span", "muted", facts.filter(Boolean).join(" \xB7 "))),
      el("p", "line", relations),
      label.fullName && el("code", "full muted", label.fullName)
    ];
  }
  function instanceDetails(finding, instance, chain, select) {
    const steps = chain.map((slice, at) => [at > 0 && el("span", "muted", "\u2192"), link(slice, select)]);
    const time = length(instance.wait) > 0 && el("span", "muted", `worst instance, ${duration(length(instance.wait))}`);
    return [
      el("p", "line", el("b", "", `${finding.number}. ${finding.fix}`), causeChip(finding.cause), time),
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
      tooltip.hidden = !slice;
      canvas.style.cursor = slice ? "pointer" : "";
      if (!slice) return;
      fill(tooltip, tooltipContent(slice));
      const left = Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 8));
      const below = y + 18 + tooltip.offsetHeight < innerHeight;
      tooltip.style.translate = `${left}px ${below ? y + 18 : y - 10 - tooltip.offsetHeight}px`;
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
      [["A", "D"], "pan (or drag)"],
      [[",", ".", "\u2191", "\u2193"], "select"],
      [["F"], "fit"],
      [["0"], "all"],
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
      const start = Math.min(anchor, ...rows.map((row) => row.start[0] ?? anchor));
      const end = Math.max(saved?.end ?? anchor, ...rows.map((row) => row.end.at(-1) ?? anchor));
      this.shades = shadeOutside([{ start, end }], { start: -Infinity, end: Infinity }, "not replayed");
      if (saved)
        this.shades.push({ ...saved, text: finding.upperBound ? "time saved, at most" : "time saved", good: true });
      const fixes = [...finding.onTopOf, finding.number].sort((a, b) => a - b);
      const remarks = [
        "A replay, lined up with the recording at the dashed line; its waits are not drawn.",
        instance.crowdedOut > 0 && ` ${count(instance.crowdedOut)} overlapping slices are left out.`
      ];
      const heading = el(
        "p",
        "line",
        el("b", "", `Predicted after ${fixes.length > 1 ? "fixes" : "fix"} ${fixes.join(" and ")}`),
        el("span", "good", finding.upperBound && "at best ", withArrow(finding.change)),
        safetyChip(finding),
        el("span", "muted", rows.length > 0 ? remarks : "The replayed stretch is left out of this file.")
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
      const first = drawing.occupancy.filter(({ device }) => device === drawing.occupancy[0]?.device);
      const plots = first.map(({ shares, look }) => occupancyPlot(shares, look));
      const overview = el("div", "overview", plots, this.thumb);
      const follow = ({ clientX }) => {
        const box = overview.getBoundingClientRect();
        view.centre(drawing.window.start + length(drawing.window) * (clientX - box.left) / box.width);
      };
      overview.addEventListener("pointerdown", (event) => {
        overview.setPointerCapture(event.pointerId);
        follow(event);
      });
      overview.addEventListener("pointermove", (event) => overview.hasPointerCapture(event.pointerId) && follow(event));
      this.element = el("div", "ruler", el("div", "extent muted", "whole window"), overview, this.extent, this.canvas);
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

  // page/timeline/search.ts
  var typingPause = 150;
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
  var Search = class {
    constructor(drawing, host) {
      this.drawing = drawing;
      this.host = host;
      const lanes = drawing.lanes.filter(({ kind }) => kind !== "engine");
      this.rows = lanes.flatMap((lane) => lane.rows.map((row) => ({ lane, row })));
      withAttributes(this.input, { type: "text", placeholder: "Search names, lines, causes", "aria-label": "Search" });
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
    /** By row; undefined while nothing is searched for. */
    matches;
    tally = el("output", "muted");
    /** The engine lanes repeat the streams' copies, so they are not counted or stepped through. */
    rows;
    query = "";
    byId;
    current;
    clear() {
      this.input.value = "";
      this.update();
    }
    update() {
      const query = this.input.value.trim().toLowerCase();
      if (query === this.query) return;
      const { labels, lanes, instances, operations } = this.drawing;
      const id = Number(/^op(\d+)$/.exec(query)?.[1] ?? Infinity);
      this.query = query;
      this.byId = id < operations ? locate(labels, lanes, id) : void 0;
      this.matches = this.current = void 0;
      if (query && !this.byId) {
        const wanted = Uint8Array.from(
          labels,
          ({ name, fullName, source, cause }) => Number([name, fullName, source, cause ?? ""].some((text) => text.toLowerCase().includes(query)))
        );
        const rows = [...lanes, ...instances.flatMap((instance) => instance.lanes)].flatMap((lane) => lane.rows);
        this.matches = new Map(rows.map((row) => [row, filtered(row, wanted)]));
      }
      const total = this.byId ? 1 : this.rows.reduce((sum, { row }) => sum + (this.matches?.get(row)?.item.length ?? 0), 0);
      fill(this.tally, query && `${count(total)} ${total === 1 ? "match" : "matches"}`);
      this.element.classList.toggle("active", query !== "");
      this.host.changed();
    }
    step(direction) {
      this.update();
      this.current = this.byId ?? this.next(direction, this.current) ?? this.next(direction, void 0, -direction * Infinity);
      if (this.current) this.host.found(this.current);
    }
    /** Matches go by start, then by row, then by their order in it. */
    next(direction, after, from = after?.start ?? this.host.from()) {
      const ownRow = this.rows.findIndex(({ row }) => row === after?.row);
      const candidates = this.rows.flatMap(({ lane, row }, number) => {
        const matches = this.matches?.get(row);
        if (!matches) return [];
        const at = after && number === ownRow ? matches.item.indexOf(after.index) + direction : firstFrom(matches.start, number < ownRow ? from + 1 : from) - (direction < 0 ? 1 : 0);
        return sliceAt(this.drawing.labels, lane, row, matches.item[at] ?? -1) ?? [];
      });
      return candidates.sort((a, b) => a.start - b.start).at(direction > 0 ? 0 : -1);
    }
  };

  // page/timeline/toolbar.ts
  var Toolbar = class {
    element;
    predicting = withAttributes(el("input"), { type: "checkbox", role: "switch" });
    choices;
    constructor(findings, search, actions) {
      this.choices = findings.map((finding, index) => {
        const together = findings.filter(({ number }) => number === finding.number);
        const name = `${finding.number}${together.length > 1 ? letter(together.indexOf(finding)) : ""}`;
        return button("square", name, () => actions.showFinding(index), `Finding ${name}: ${finding.fix}`);
      });
      this.predicting.addEventListener("change", () => actions.predict(this.predicting.checked));
      this.element = el(
        "div",
        "toolbar",
        findings.length > 0 && [
          el("div", "choices", el("span", "muted", "Finding"), this.choices),
          el("label", "switch", this.predicting, "Predicted after the fix")
        ],
        search,
        el(
          "div",
          "choices",
          button("square", icon("M3 8h10"), () => actions.zoom(1 / 2), "Zoom out"),
          button("square", icon("M3 8h10M8 3v10"), () => actions.zoom(2), "Zoom in"),
          button("square", icon("M2 3v10M14 3v10M4 8h8M6 6L4 8l2 2M10 6l2 2-2 2"), actions.showAll, "Whole window")
        )
      );
    }
    markFinding(index) {
      for (const [at, choice] of this.choices.entries()) choice.setAttribute("aria-pressed", String(at === index));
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
  var hint = "Click a slice for its source line, and for what it waited for. Normal dispatch latency is not drawn.";
  var Timeline = class {
    constructor(process, drawing, signal) {
      this.process = process;
      this.drawing = drawing;
      const view = new Viewport(drawing.span, drawing.window.start, () => this.redraw());
      this.view = view;
      this.recorded = this.listenTo(new Pane(drawing.lanes, drawing.labels, view));
      this.ruler = new Ruler(drawing, view);
      this.search = new Search(drawing, {
        from: () => view.start,
        changed: () => this.redraw(),
        found: (slice) => this.goTo(this.recorded, slice)
      });
      this.toolbar = new Toolbar(process.findings, this.search.element, {
        showFinding: (index) => this.showFinding(index),
        predict: (on) => this.predict(on),
        zoom: (factor) => this.zoom(factor),
        showAll: () => view.fit(drawing.window)
      });
      const leftOut = drawing.leftOut.map((sentence) => el("p", "left-out", sentence));
      const lanes = [this.ruler.element, this.recorded.element, this.predictionHolder];
      const card = el("div", "card timeline", this.toolbar.element, leftOut, lanes, this.details, legend(drawing));
      this.element = el(
        "div",
        "",
        withAttributes(card, { tabindex: 0, "aria-label": "Timeline" }),
        shortcutHelp(),
        this.tooltip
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
      this.showFinding(0);
      requestAnimationFrame(() => {
        this.recorded.scrollToDevice();
        this.recorded.scrollTo(this.recorded.emphasis.chain);
      });
    }
    process;
    drawing;
    element;
    view;
    recorded;
    ruler;
    search;
    toolbar;
    predictionHolder = el("div");
    details = withAttributes(el("div", "details"), { "aria-live": "polite" });
    tooltip = withAttributes(el("div", "tooltip"), { hidden: "" });
    palette = new Palette();
    prediction;
    finding = 0;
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
    showFinding(index) {
      const [finding, instance] = [this.process.findings[index], this.drawing.instances[index]];
      if (!finding || !instance) return;
      const chain = instance.chain.flatMap((item) => this.recorded.locate(item) ?? []);
      this.finding = index;
      this.selection = void 0;
      this.recorded.emphasis = { chain, band: { ...instance.wait, cause: finding.cause } };
      this.toolbar.markFinding(index);
      this.view.fit(instance.view);
      this.predict(this.prediction !== void 0);
      const select = (slice) => this.goTo(this.recorded, slice);
      fill(this.details, instanceDetails(finding, instance, chain, select));
    }
    predict(on) {
      const [finding, instance] = [this.process.findings[this.finding], this.drawing.instances[this.finding]];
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
    /** Moves the selection along its row or across rows. It starts from the middle of the view. */
    moveSelection(along, across) {
      const { labels } = this.drawing;
      const { pane = this.recorded, slice = pane.emphasis.chain.at(-1) } = this.selection ?? {};
      if (slice && along !== 0) {
        this.goTo(pane, sliceAt(labels, slice.lane, slice.row, slice.index + along));
        return;
      }
      const place = pane.places[slice ? pane.places.findIndex(({ row }) => row === slice.row) + across : 0];
      this.goTo(pane, place && nearest(labels, place.lane, place.row, this.view.time(this.focusX(slice))));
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
        "a ArrowLeft": () => view.pan(-view.width / 8),
        "d ArrowRight": () => view.pan(view.width / 8),
        ", .": (key) => this.moveSelection(key === "," ? -1 : 1, 0),
        "ArrowUp ArrowDown": (key) => this.moveSelection(0, key === "ArrowUp" ? -1 : 1),
        f: () => view.fit(this.selection?.slice ?? this.recorded.emphasis.band ?? this.drawing.typical),
        "0": () => view.fit(this.drawing.window),
        "1 2 3 4 5 6 7 8 9": (key) => this.showFinding(this.process.findings.findIndex(({ number }) => number === +key)),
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
      const shared2 = { matches: this.search.matches, anchor: prediction?.instance.anchor };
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
    const picker = withAttributes(el("select", "", options), { id: "picker", "aria-label": "Process" });
    picker.selectedIndex = index;
    picker.addEventListener("change", () => {
      choose(picker.selectedIndex);
      document.getElementById("picker")?.focus();
    });
    return el("div", "picker", picker, el("span", "muted", report.processes[index]?.title));
  }
  var ProcessView = class {
    /** `choose` is given where the process is one of several. */
    constructor(index, process, choose) {
      this.index = index;
      this.process = process;
      this.element = el(
        "div",
        choose ? "member" : "",
        choose && processPicker(index, choose),
        notices(process.warnings),
        verdictSection(process, choose ? "h2" : "h1"),
        findingsSection(process, (finding) => this.showFinding(finding), choose !== void 0),
        section("timeline", "Timeline", "Times count from the start of the window", this.timelineHolder),
        this.chartsHolder,
        process.devices.map(deviceSection),
        limitsSection(process)
      );
      this.loaded = this.load().catch((error) => {
        fill(this.timelineHolder, notices([`The timeline cannot be read. Was this file cut short? (${error})`]));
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
    async showFinding(finding) {
      const timeline = await this.loaded;
      timeline?.showFinding(finding);
      timeline?.reveal();
    }
    close() {
      this.closing.abort();
    }
    async load() {
      const drawing = await unpackDrawing(this.index);
      if (this.closing.signal.aborted) return void 0;
      const timeline = new Timeline(this.process, drawing, this.closing.signal);
      const show = (interval) => {
        timeline.showInterval(interval);
        timeline.reveal();
      };
      fill(this.timelineHolder, timeline.element);
      fill(this.chartsHolder, occupancyChart(this.process, drawing, show), iterationChart(this.process, drawing, show));
      return timeline;
    }
  };

  // page/sections/job.ts
  function foldedFindings(actions) {
    return report.findings.flatMap(({ number, onTopOf, relation, process, finding, where, leastGain, mostGain }) => {
      const typical = report.processes[process];
      const own = typical?.findings[finding];
      if (!own) return [];
      const spread = percent(leastGain) === percent(mostGain) ? "" : `, from ${percent(leastGain)} to ${percent(mostGain)}`;
      const scope = `on ${where}${spread}${where === typical.name ? "" : `; shown for ${typical.name}`}`;
      return [
        { finding: { ...own, number, onTopOf, relation }, scope, show: () => actions.showFinding(process, finding) }
      ];
    });
  }
  function meter(bar, share, text = percent(share)) {
    return el("span", "meter", el("span", "track", sized(bar, share)), el("span", "figure", text));
  }
  function deviceCells(device) {
    const [cause, share] = Object.entries(device.stalls).sort((a, b) => b[1] - a[1])[0] ?? [];
    return [
      String(device.id),
      meter(lookSwatch("compute", "bar"), device.busy.compute),
      device.busy.collective > 0 && meter(lookSwatch("collective", "bar"), device.busy.collective),
      cause !== void 0 && el("span", "meter", causeChip(cause), percent(share ?? 0))
    ];
  }
  function ranksTable(actions) {
    const byIteration = report.processes.every(({ iterations }) => iterations);
    const pace = (process) => byIteration ? process.iterations?.median ?? 0 : process.steady;
    const slowest = Math.max(1, ...report.processes.map(pace));
    const rows = report.processes.flatMap(
      (process, index) => process.devices.map((device) => {
        const name = [
          el("button", "plain", process.name),
          report.stragglers.includes(index) && el("span", "chip conditional", "straggler"),
          process.warnings.length > 0 && el("span", "chip", "warnings")
        ];
        const time2 = meter(el("span", "bar neutral"), pace(process) / slowest, duration(pace(process)));
        const row = tableRow(name, process.host, time2, ...deviceCells(device));
        row.dataset.process = String(index);
        row.addEventListener("click", () => actions.showProcess(index));
        return row;
      })
    );
    const time = byIteration ? "Median iteration" : "Steady time";
    return table(["Process", "Host", time, "GPU", "Compute", "Collectives", "Largest stall"], rows);
  }
  function collectiveRow({ name, where, count: calls, total, waiting, remark }) {
    return tableRow(
      [el("code", "", name), where && el("span", "muted", ` ${where}`)],
      count(calls),
      duration(total),
      waiting === null ? "unknown" : duration(total - waiting),
      waiting === null ? "unknown" : meter(causeSwatch("collective", "bar"), waiting / (total || 1), duration(waiting)),
      remark && el("span", "muted remark", remark)
    );
  }
  function markChosenRank(index) {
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
  function jobOverview(actions) {
    const typical = report.processes[report.findings[0]?.process ?? 0];
    const whose = !report.straggler && el("p", "muted", `As for ${typical?.name}. Each process has its own verdict below.`);
    const collectives = ["Collective", "Calls", "Time", "Transfer", "Waiting for a late peer", ""];
    return [
      el("section", "verdict", el("div", "", headline("h1", report.straggler || (typical?.verdict ?? "")), whose)),
      section("findings", "Findings", "Across the job, largest gain first", findingCards(foldedFindings(actions))),
      section("ranks", report.oneRun ? "Ranks" : "Processes", "Choose one to see it below", ranksTable(actions)),
      report.collectives.length > 0 && section(
        "collectives",
        "Collectives",
        "Means over the ranks that take part",
        table(collectives, report.collectives.map(collectiveRow))
      )
    ];
  }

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
    markChosenRank(index);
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
      notices(report.warnings),
      isJob && notices(report.memberWarnings),
      isJob && jobOverview({
        showProcess: (index) => showProcess(index)?.element.scrollIntoView(),
        showFinding: (index, finding) => showProcess(index)?.showFinding(finding)
      }),
      processHolder
    )
  );
  showProcess(report.stragglers[0] ?? report.findings[0]?.process ?? 0);
})();
