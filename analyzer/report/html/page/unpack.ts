import type { Drawing, Label, Lane, Row } from "./drawing";

interface PackedLabel extends Pick<Label, "look" | "cause"> {
  texts: number[];
}

/** Its rows are only counts of slices; their columns follow it. */
type Header = Drawing<number, PackedLabel> & { texts: string[] };

/** Reads what packing.cpp writes. */
class Reader {
  private at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  /** Times pass 32 bits, so this multiplies rather than shifts. */
  number(): number {
    let byte = this.bytes[this.at++] ?? 0;
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.bytes[this.at++] ?? 0;
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  text(): string {
    const size = this.number();
    this.at += size;
    return new TextDecoder().decode(this.bytes.subarray(this.at - size, this.at));
  }

  row(count: number): Row {
    const label = new Uint32Array(count);
    const start = new Float64Array(count);
    const end = new Float64Array(count);
    for (let at = 0; at < count; at++) label[at] = this.number();
    for (let at = 0; at < count; at++) end[at] = this.number();
    for (let at = 0, time = 0; at < count; at++) {
      const code = this.number();
      time += code & 1 ? -(code + 1) / 2 : code / 2;
      start[at] = time;
      time += end[at] ?? 0;
      end[at] = time;
    }
    return { label, start, end, item: this.references(count), link: this.references(count) };
  }

  private references(count: number): Int32Array {
    const items = new Int32Array(count);
    for (let at = 0, last = 0; at < count; at++) {
      const code = this.number();
      last += code & 1 ? code >>> 1 : -(code >>> 1);
      items[at] = code === 0 ? -1 : last;
    }
    return items;
  }
}

async function inflate(base64: string): Promise<Uint8Array> {
  const letters = atob(base64);
  const deflated = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) deflated[at] = letters.charCodeAt(at);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function unpackDrawing(process: number): Promise<Drawing> {
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  const reader = new Reader(await inflate(document.getElementById(`drawing-${process}`)?.textContent ?? ""));
  const header: Header = JSON.parse(reader.text());
  const read = (lanes: Lane<number>[]): Lane[] =>
    lanes.map((lane) => ({ ...lane, rows: lane.rows.map((count) => reader.row(count)) }));
  return {
    ...header,
    lanes: read(header.lanes),
    instances: header.instances.map((instance) => ({ ...instance, lanes: read(instance.lanes) })),
    labels: header.labels.map(({ look, cause, texts }) => {
      const [name = "", source = "", fullName = "", facts = ""] = texts.map((id) => header.texts[id]);
      return { look, cause, name, source, fullName, facts };
    }),
  };
}
