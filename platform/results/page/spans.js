// Unpacks the timeline that compact_timeline.cpp wrote, and says whose each span is. Times are in nanoseconds.

/**
 * A row has its spans in arrays, since it may have a million.
 * @typedef {object} Row
 * @property {string} group
 * @property {string} name
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Float32Array} fills  how much of a span was busy: less than 1 only for a sum of spans
 * @property {Uint8Array} paints  see `paintColour`
 * @property {Uint32Array} offsets  of each span in `bytes`
 * @property {string} bytes
 */

/** Reads LEB128 numbers, and spans, from a string of bytes. */
class SpanReader {
  /** @param {PackedTimeline} timeline @param {string} bytes */
  constructor(timeline, bytes, offset = 0) {
    this.kinds = timeline.kinds;
    this.bytes = bytes;
    this.offset = offset;
  }

  number() {
    for (let value = 0, weight = 1; ; weight *= 128) {
      const byte = this.bytes.charCodeAt(this.offset++);
      value += (byte & 127) * weight;
      if (!(byte >= 128)) return value;
    }
  }

  /** All that is known of the next span, but for its times. */
  describe() {
    const head = this.number(), kind = this.kinds[head >> 1];
    this.number();
    this.number();
    if (head & 1) return {name: kind.name, details: {}, sum: {count: this.number(), busy: this.number()}};
    const details = Object.entries(kind.details).map(([name, text]) => [name, text ?? this.number()]);
    return {name: kind.name, details: /** @type {Record<string, string | number>} */ (Object.fromEntries(details))};
  }
}

/** A paint is twice the place of its colour in PALETTE, plus 1 if it is pale. After those comes grey. */
const paintColour = (/** @type {number} */ paint) => tint(PALETTE[paint >> 1] ?? GREY, paint & 1 ? 0.4 : 1);

/**
 * The place of the tenant's colour, for labels such as "solver/2 thread 1 (polling)".
 * @param {Run} run
 */
function colourFinder(run) {
  const places = new Map(run.tenants.map((tenant, index) => [tenant.name, index % PALETTE.length]));
  const endings = [/: stream \d+$/, / \(polling\)$/, / \(context \d+\)$/, / thread \d+$/, /\/\d+$/];
  return (/** @type {string} */ label) => {
    for (const ending of endings) label = places.has(label) ? label : label.replace(ending, "");
    return places.get(label);
  };
}

/**
 * The rows in the order in which they are shown.
 * @param {Run} run @returns {Row[]}
 */
function unpackRows(run) {
  const colourOf = colourFinder(run);
  const kinds = run.timeline.kinds.map(({name, details}, index) => {
    const numbers = Object.keys(details).filter(key => details[key] === null);
    return {
      numbers: numbers.length,
      aloneAt: numbers.indexOf("alone_ns"),
      colour: colourOf(details.tenant ?? name) ?? PALETTE.length,
      isKernel: index === 0 || "blocks" in details,
      isPolling: name.endsWith(" (polling)"),
    };
  });

  const rows = run.timeline.tracks.map(({group, name, count, spans}) => {
    // The like parts of all the nodes go under one heading, where they can be compared.
    const [, node, part = group] = /^(node \d+) (.*)/.exec(group) ?? [];
    const row = {
      group: part, name: node ? `${node}, ${name}` : name, bytes: atob(spans),
      starts: new Float64Array(count), ends: new Float64Array(count), fills: new Float32Array(count).fill(1),
      paints: new Uint8Array(count), offsets: new Uint32Array(count),
    };
    const reader = new SpanReader(run.timeline, row.bytes);
    const streamColour = /: stream \d+$/.test(name) ? colourOf(name) : undefined;
    for (let index = 0, end = 0; index < count; ++index) {
      row.offsets[index] = reader.offset;
      const head = reader.number(), kind = kinds[head >> 1];
      row.starts[index] = end + reader.number();
      const length = reader.number();
      end = row.ends[index] = row.starts[index] + length;
      let isPale = kind.isPolling;
      if (head & 1) {
        reader.number();
        row.fills[index] = Math.min(1, reader.number() / (length || 1));
      } else {
        for (let place = 0; place < kind.numbers; ++place) {
          const value = reader.number();
          if (place === kind.aloneAt) isPale = length > 2 * value;
        }
      }
      const colour = streamColour === undefined ? kind.colour : kind.isKernel ? streamColour : PALETTE.length;
      row.paints[index] = 2 * colour + Number(isPale);
    }
    return row;
  });

  /** @param {Row} row */
  const place = ({name}) => name.endsWith("slices") ? 0 : /copy engine \d$/.test(name) ? 2 : 1;
  return rows.sort((a, b) =>
    NATURAL_ORDER.compare(a.group, b.group) || place(a) - place(b) || NATURAL_ORDER.compare(a.name, b.name));
}

/**
 * The first span that ends after `time`, or the count of spans.
 * @param {Row} row @param {number} time
 */
function spanAfter({ends}, time) {
  let low = 0;
  for (let high = ends.length; low < high;) {
    const middle = (low + high) >> 1;
    if (ends[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}
