// Draws the timeline. What is too narrow to be seen is drawn as a share of the row's height.

const LINE_HEIGHT = 24, AXIS_HEIGHT = 24, BAR_MARGIN = 3, THINNEST_BAR = 2, COLUMN_WIDTH = 3;

/**
 * A row, or the heading of its group.
 * @typedef {{row: Row, isHeading: boolean}} Line
 */
/** @typedef {{line: number, span: number}} Choice */

/**
 * With as many digits as tell it from a time `precision` away.
 * @param {number} ns @param {number} precision
 */
function instantText(ns, precision, reach = ns) {
  const [size, unit] = unitFor(TIME_UNITS.slice(0, 4), reach / 1e9);
  const digits = clamp(Math.ceil(-Math.log10(precision / 1e9 / size) - 1e-9), 0, 9);
  return ns === 0 ? "0" : `${(ns / 1e9 / size).toFixed(digits)}\u00a0${unit}`;
}

class TimelinePainter {
  /** @param {Timeline} view */
  constructor(view) {
    this.view = view;
    this.pen = /** @type {CanvasRenderingContext2D} */ (view.canvas.getContext("2d"));
  }

  paint() {
    const {view, pen} = this, {canvas, lines, scroller: {scrollTop}} = view;
    const width = canvas.clientWidth, height = canvas.clientHeight;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    this.setFont("");

    const step = roundStep((view.end - view.start) / (view.plotWidth() / 110));
    const ticks = [];
    for (let tick = Math.ceil(view.start / step); tick * step <= view.end; ++tick) ticks.push(tick * step);
    for (const tick of ticks) this.fill(FAINT, Math.round(view.xOf(tick)), 0, 1, height);

    const last = Math.min(lines.length, (scrollTop + height) / LINE_HEIGHT);
    for (let index = Math.floor(scrollTop / LINE_HEIGHT); index < last; ++index) this.paintLine(index);

    this.fill("white", 0, 0, width, AXIS_HEIGHT);
    this.setFont("");
    for (const tick of ticks) {
      const label = instantText(tick, step, view.end), x = view.xOf(tick), labelWidth = pen.measureText(label).width;
      this.fill(GREY, Math.round(x), AXIS_HEIGHT - 5, 1, 5);
      this.write("#5b6678", label, Math.min(x - labelWidth / 2, width - labelWidth), AXIS_HEIGHT / 2 - 2, width);
    }
  }

  /** @param {number} index */
  paintLine(index) {
    const {view} = this, {row, isHeading} = view.lines[index], top = view.yOf(index);
    this.setFont(isHeading ? "600" : "");
    if (isHeading) {
      this.fill("#f1f3f7", 0, top + 2, view.canvas.clientWidth, LINE_HEIGHT - 4);
      this.write(INK, row.group, 8, top + LINE_HEIGHT / 2, view.canvas.clientWidth);
      return;
    }
    const chosen = view.chosen?.line === index ? view.chosen : undefined;
    if (chosen) this.fill("#2f6fde14", 0, top, view.canvas.clientWidth, LINE_HEIGHT);
    this.write(INK, row.name, 16, top + LINE_HEIGHT / 2, view.labelWidth() - 24);
    this.paintSpans(row, top + BAR_MARGIN, LINE_HEIGHT - 2 * BAR_MARGIN);
    if (chosen && row.ends[chosen.span] >= view.start && row.starts[chosen.span] <= view.end) {
      const left = view.xOf(Math.max(row.starts[chosen.span], view.start)), right = view.xOf(row.ends[chosen.span]);
      this.pen.strokeStyle = INK;
      this.pen.lineWidth = 2;
      this.pen.strokeRect(left, top + 2, Math.min(right - left, view.plotWidth()), LINE_HEIGHT - 4);
    }
  }

  /** @param {Row} row @param {number} top @param {number} height */
  paintSpans(row, top, height) {
    const {start, end} = this.view, {starts, ends, fills, paints} = row;
    const origin = this.view.labelWidth(), columns = this.view.plotWidth() / COLUMN_WIDTH;
    const scale = columns / (end - start);
    /**
     * By paint, how much of each column its narrow spans cover.
     * @type {Float32Array[]}
     */
    const coverage = [];
    /** How much of each column wide spans will hide. */
    const hidden = new Float32Array(columns + 2);
    hidden[Math.floor(columns)] = Math.ceil(columns) - columns;
    const wide = [];
    for (let span = spanAfter(row, start); span < starts.length && starts[span] < end; ++span) {
      const from = Math.max(0, (starts[span] - start) * scale), to = Math.min(columns, (ends[span] - start) * scale);
      if (to - from >= 1) {
        wide.push({span, from, to});
        hidden[Math.floor(from)] += Math.ceil(from) - from;
        hidden[Math.floor(to)] += to - Math.floor(to);
        continue;
      }
      const shares = coverage[paints[span]] ?? (coverage[paints[span]] = new Float32Array(columns + 2));
      const column = Math.floor(from), border = Math.min(to, column + 1);
      shares[column] += (border - from) * fills[span];
      shares[column + 1] += (to - border) * fills[span];
    }

    const stacked = new Float32Array(columns + 2);
    coverage.forEach((shares, paint) => {
      const colour = paintColour(paint);
      shares.forEach((share, column) => {
        if (share === 0) return;
        const wanted = height * share / Math.max(share, 1 - hidden[column]);
        const thickness = Math.min(Math.max(wanted, THINNEST_BAR - stacked[column]), height - stacked[column]);
        stacked[column] += thickness;
        this.fill(colour, origin + column * COLUMN_WIDTH, top + height - stacked[column], COLUMN_WIDTH, thickness);
      });
    });
    for (const {span, from, to} of wide) {
      this.paintWideSpan(row, span, origin + from * COLUMN_WIDTH, top, (to - from) * COLUMN_WIDTH, height);
    }
  }

  /**
   * @param {Row} row @param {number} span
   * @param {number} x @param {number} y @param {number} width @param {number} height
   */
  paintWideSpan(row, span, x, y, width, height) {
    const thickness = Math.max(THINNEST_BAR, height * row.fills[span]), paint = row.paints[span];
    this.fill(paintColour(paint), x, y + height - thickness, width - 0.5, thickness);
    if (width < 44 || row.fills[span] < 0.9) return;
    this.write(paint & 1 ? INK : "white", this.view.describe(row, span).name, x + 4, y + height / 2 + 0.5, width - 8);
  }

  /** @param {string} weight */
  setFont(weight) {
    this.pen.font = `${weight} 12px ${Chart.defaults.font.family}`;
  }

  /** @param {string} colour @param {[x: number, y: number, width: number, height: number]} rectangle */
  fill(colour, ...rectangle) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(...rectangle);
  }

  /** @param {string} colour @param {string} text @param {number} x @param {number} y @param {number} room */
  write(colour, text, x, y, room) {
    let letters = text.length;
    const excess = () => this.pen.measureText(shortened(text, letters)).width / room;
    while (letters > 1 && excess() > 1) letters = Math.max(1, Math.floor(letters / excess()));
    this.pen.fillStyle = colour;
    this.pen.fillText(shortened(text, letters), x, y);
  }
}
