// The timeline: which part of the run it shows, and which span is chosen.

/** It ends in the middle of a line, which shows that there are more. */
const TALLEST_TIMELINE = 612;
const NARROWEST_VIEW_NS = 20;

class Timeline {
  /** @param {Run} run */
  constructor(run) {
    this.packed = run.timeline;
    this.rows = unpackRows(run);
    this.length = Math.max(run.summary.simulated_seconds * 1e9, NARROWEST_VIEW_NS);
    this.start = 0;
    this.end = this.length;
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Choice | undefined} */
    this.chosen = undefined;
    this.isPaintDue = false;

    // The canvas stays in view while a box as tall as all the lines scrolls under it.
    this.canvas = element("canvas", {tabindex: "0", role: "application", "aria-describedby": "timeline-keys",
      "aria-label": "Timeline of cores, streams, GPUs and links"});
    this.allLines = box("", this.canvas);
    this.scroller = box("scroller", this.allLines);
    this.tooltip = element("div", {class: "tooltip", role: "status", hidden: ""});
    this.range = element("output", {});
    this.painter = new TimelinePainter(this);

    this.scroller.addEventListener("scroll", () => this.repaint());
    new ResizeObserver(() => this.painter.paint()).observe(this.canvas);
    this.filter("");
    this.show(0, this.length);
  }

  labelWidth() { return Math.round(clamp(this.canvas.clientWidth / 6, 110, 200)); }
  plotWidth() { return Math.max(this.canvas.clientWidth - this.labelWidth(), 1); }
  /** @param {number} time */
  xOf(time) { return this.labelWidth() + (time - this.start) / (this.end - this.start) * this.plotWidth(); }
  /** @param {number} x */
  timeAt(x) { return this.start + (x - this.labelWidth()) / this.plotWidth() * (this.end - this.start); }
  /** @param {number} line */
  yOf(line) { return AXIS_HEIGHT + line * LINE_HEIGHT - this.scroller.scrollTop; }
  /** @param {Row} row @param {number} span */
  describe(row, span) { return new SpanReader(this.packed, row.bytes, row.offsets[span]).describe(); }

  /**
   * Shows only the rows that have `words` in their name or their group's.
   * @param {string} words
   */
  filter(words) {
    const rows = this.rows.filter(row => `${row.group} ${row.name}`.toLowerCase().includes(words.toLowerCase()));
    this.lines = grouped(rows, row => row.group).flatMap(group =>
      [{row: group[0], isHeading: true}, ...group.map(row => ({row, isHeading: false}))]);
    const height = AXIS_HEIGHT + this.lines.length * LINE_HEIGHT;
    this.allLines.style.height = `${height}px`;
    this.canvas.style.height = this.scroller.style.height = `${Math.min(height, TALLEST_TIMELINE)}px`;
    this.choose(undefined);
  }

  /** @param {number} start @param {number} width */
  show(start, width) {
    this.start = clamp(start, 0, this.length - width);
    this.end = this.start + width;
    this.range.value = [this.start, this.end].map(time => instantText(time, width / 100, this.end)).join(" to ");
    this.choose(undefined);
  }

  /**
   * Above 1 is closer.
   * @param {number} factor @param {number} fixed the time that keeps its place
   */
  zoom(factor, fixed = (this.start + this.end) / 2) {
    const before = this.end - this.start, after = clamp(before / factor, NARROWEST_VIEW_NS, this.length);
    this.show(fixed - (fixed - this.start) * after / before, after);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.timeAt(this.labelWidth() + pixels), this.end - this.start);
  }

  /** Makes the chosen span fill half the view. */
  zoomToChosen() {
    const {chosen} = this;
    if (!chosen) return;
    const {starts, ends} = this.lines[chosen.line].row;
    const width = clamp(2 * (ends[chosen.span] - starts[chosen.span]), NARROWEST_VIEW_NS, this.length);
    this.show(starts[chosen.span] - width / 4, width);
    this.choose(chosen);
  }

  /**
   * The span at a point of the canvas, or one just beside it.
   * @param {number} x @param {number} y
   */
  choiceAt(x, y) {
    const line = Math.floor((y - this.yOf(0)) / LINE_HEIGHT);
    if (x < this.labelWidth() || y < AXIS_HEIGHT || this.lines[line]?.isHeading !== false) return undefined;
    const {row} = this.lines[line], next = spanAfter(row, this.timeAt(x));
    /** @param {number} span */
    const distance = span => Math.max(this.xOf(row.starts[span]) - x, x - this.xOf(row.ends[span]));
    const [span] = ranked([next - 1, next].filter(near => distance(near) <= COLUMN_WIDTH), near => -distance(near));
    return span === undefined ? undefined : {line, span};
  }

  /**
   * Moves the choice by rows or by spans, and brings it into view.
   * @param {number} down @param {number} onward
   */
  step(down, onward) {
    const from = this.chosen;
    let line = from ? from.line + down : 1;
    if (this.lines[line]?.isHeading) line += down;
    if (!this.lines[line]) return;
    const {row} = this.lines[line];
    const time = Math.max(this.start, from ? this.lines[from.line].row.starts[from.span] : 0);
    const span = clamp(from && onward ? from.span + onward : spanAfter(row, time), 0, row.starts.length - 1);
    const width = this.end - this.start;
    if (row.ends[span] <= this.start || row.starts[span] >= this.end) this.show(row.starts[span] - width / 4, width);
    const y = this.yOf(line);
    this.scroller.scrollTop += y - clamp(y, AXIS_HEIGHT + LINE_HEIGHT, this.canvas.clientHeight - LINE_HEIGHT);
    this.choose({line, span});
  }

  /** @param {Choice | undefined} choice @param {number} [x] where the pointer is */
  choose(choice, x) {
    this.chosen = choice;
    this.tooltip.hidden = !choice;
    this.repaint();
    if (!choice) return;
    const {row} = this.lines[choice.line];
    this.tooltip.replaceChildren(this.words(row, choice.span));
    const left = clamp(x ?? this.xOf(row.starts[choice.span]), 0, this.canvas.clientWidth - this.tooltip.offsetWidth);
    this.tooltip.style.left = `${left}px`;
    this.tooltip.style.top = `${this.yOf(choice.line) + LINE_HEIGHT + 4}px`;
  }

  /** @param {Row} row @param {number} span */
  words(row, span) {
    const {name, details, sum: summed} = this.describe(row, span);
    const start = row.starts[span], length = row.ends[span] - start;
    const lines = [`${row.group}, ${row.name}`,
      `at ${instantText(start, Math.max(length / 100, 1))} for ${timeText(length / 1e9)}`];
    if (summed) lines.push(`the sum of ${counted(summed.count, "span")}: ${timeText(summed.busy / 1e9)}`);
    for (const [key, value] of Object.entries(details)) {
      if (key === "alone_ns") lines.push(`alone it takes ${timeText(Number(value) / 1e9)}`);
      else lines.push(key === "bytes" ? bytesText(Number(value)) : `${key}: ${value}`);
    }
    return box("", strong(name), lines.map(line => box("", line)));
  }

  repaint() {
    if (this.isPaintDue) return;
    this.isPaintDue = true;
    requestAnimationFrame(() => {
      this.isPaintDue = false;
      this.painter.paint();
    });
  }
}
