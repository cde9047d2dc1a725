// The section around the timeline, and what the pointer and the keys do to it.

/** @param {Run} run */
function timelineSection(run) {
  const {tracks, resolution_ns: resolution, tracks_left_out: leftOut} = run.timeline;
  if (tracks.length === 0) return false;
  const view = new Timeline(run);
  followPointer(view);
  followKeys(view);
  const filter = element("input", {type: "search", placeholder: "Filter rows", "aria-label": "Filter rows"});
  filter.addEventListener("input", () => view.filter(filter.value));

  const colours = run.tenants.length > PALETTE.length ? [] : run.tenants.map(tenantTag);
  /** @param {string[]} names */
  const keys = (...names) => names.map(name => element("kbd", {}, name));
  return section("Timeline",
    box("toolbar", view.range, tracks.length > 8 && filter, button("Zoom in", () => view.zoom(2)),
      button("Zoom out", () => view.zoom(1 / 2)), button("Whole run", () => view.zoom(0))),
    box("timeline", view.scroller, view.tooltip),
    box("legend", colours, nameTag("pale: polling, or a kernel held up to over twice its time", paintColour(1)),
      nameTag("switches, messages, and a stream's copies", GREY)),
    element("p", {class: "hint", id: "timeline-keys"},
      "Where spans are too narrow to draw, the height shows how much of the time they fill. The wheel or ",
      keys("+", "−"), " zooms, dragging or ", keys("←", "→"), " moves, ", keys("↑", "↓"), " choose a row, ",
      keys("n", "p"), " its next or previous span, a double click or ", keys("Enter"), " zooms to it, and ", keys("0"),
      " shows all."),
    resolution > 0 && element("p", {class: "caution"}, "This run has too many spans to keep each, so the timeline is " +
      `coarser: spans that fit within ${timeText(resolution / 1e9)} together are shown as their sum.`),
    leftOut > 0 && element("p", {class: "caution"}, `The last ${counted(leftOut, "row")} are left out.`));
}

/** @param {Timeline} view */
function followPointer(view) {
  const {canvas} = view;
  canvas.addEventListener("wheel", event => {
    const isWhole = view.end - view.start >= view.length;
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    // Over the names, and with nothing left to zoom out to, the wheel scrolls as usual.
    if (event.offsetX < view.labelWidth() || (isWhole && event.deltaY > 0)) return;
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX * pixels);
    else view.zoom(2 ** (-event.deltaY * pixels / 200), view.timeAt(event.offsetX));
  }, {passive: false});

  /** @type {PointerEvent | undefined} */
  let dragged;
  canvas.addEventListener("pointerdown", event => {
    dragged = event;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", event => {
    if (!dragged || event.buttons !== 1) {
      view.choose(view.choiceAt(event.offsetX, event.offsetY), event.offsetX);
      return;
    }
    view.pan(dragged.clientX - event.clientX);
    view.scroller.scrollTop += dragged.clientY - event.clientY;
    dragged = event;
  });
  canvas.addEventListener("pointerleave", () => {
    dragged = undefined;
    view.choose(undefined);
  });
  canvas.addEventListener("dblclick", event => {
    view.choose(view.choiceAt(event.offsetX, event.offsetY));
    view.zoomToChosen();
  });
}

/** @param {Timeline} view */
function followKeys(view) {
  /** @param {number} factor */
  function zoomAroundChoice(factor) {
    const {chosen} = view;
    view.zoom(factor, chosen && clamp(view.lines[chosen.line].row.starts[chosen.span], view.start, view.end));
    view.choose(chosen);
  }
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "+": () => zoomAroundChoice(2),
    "=": () => zoomAroundChoice(2),
    "-": () => zoomAroundChoice(1 / 2),
    "0": () => view.zoom(0),
    ArrowLeft: () => view.pan(-view.plotWidth() / 5),
    ArrowRight: () => view.pan(view.plotWidth() / 5),
    ArrowUp: () => view.step(-1, 0),
    ArrowDown: () => view.step(1, 0),
    n: () => view.step(0, 1),
    p: () => view.step(0, -1),
    Enter: () => view.zoomToChosen(),
    Escape: () => view.choose(undefined),
  };
  view.canvas.addEventListener("keydown", event => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  view.canvas.addEventListener("blur", () => view.choose(undefined));
}
