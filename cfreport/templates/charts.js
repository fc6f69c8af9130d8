// Line charts, drawn by uPlot. The line above a chart gives the figures of the one point that is chosen,
// by mouse, finger or arrow keys.

const INK = "#1c2b3a", BLUE = "#1f66b3", AMBER = "#b45f06", GREY = "#5f6c7b", RULE = "#e6eaee";
const STYLES = {
  actual: { stroke: INK, width: 2 },
  forecast: { stroke: BLUE, width: 2.5 },
  p80: { stroke: BLUE, width: 1, dash: [10, 8] },
  edge: { stroke: "transparent", width: 0.1 },
  earlier: { stroke: "#c2418b", width: 1.5, dash: [3, 5] },
  limit: { stroke: "#a1271b", width: 1.5, dash: [14, 6] },
  marked: { stroke: AMBER, paths: () => null, points: { show: true, size: 8, width: 1.5, fill: "white" } },
};
const TICK_GAPS = { 1: [1, 3, 6], 3: [3, 6], 12: [] };
const YEAR_GAPS = [12, 24, 60, 120, 240, 600];
const PAPER_WIDTH = 680;
const LEAST_HEIGHT = 0.01; // of the values' size, so that a flat line is drawn flat
const plots = new Map();

// `lines` are {name, values, style}; the two of the style "edge" have the range between them.
// `describe(index)` gives a point's figures as [label, text] pairs.
function lineChart({ title, x, step, lines, x_label, y_label, y_range, height }, describe, { first = 0, chosen, shaded } = {}) {
  const xText = (value) => (step ? periodText(value, step) : figure(value));
  const readout = element("p", "readout");
  const canvas = Object.assign(element("div", "canvas"), { tabIndex: 0, role: "application" });
  canvas.ariaLabel = `${title || y_label}. Arrow keys read the figures; plus and minus zoom.`;
  readout.ariaLive = "polite";
  const edges = lines.flatMap((line, at) => (line.style === "edge" ? [at + 1] : []));
  const axis = { stroke: GREY, font: `12px ${getComputedStyle(document.body).fontFamily}`, ticks: { show: false }, grid: { stroke: RULE, width: 1 } };
  let index;

  function choose(at) {
    if (at === index) return;
    index = at;
    const figures = describe(at).map(([label, text]) => element("span", "", `${label} `, element("b", "", text)));
    const parts = [element("b", "when", xText(x[at])), ...(figures.length ? figures : [element("span", "", "No value")])];
    readout.replaceChildren(...parts.flatMap((part) => [part, " "]));
  }

  const plot = new uPlot({
    width: 300,
    height,
    padding: [8, step === "day" ? 36 : 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { size: 7 }, drag: { dist: 12 } },
    scales: {
      x: { time: false, range: (_, low, high) => (x.length > 1 ? [low, high] : [x[0] - 1, x[0] + 1]) },
      y: { range: y_range ?? ((_, low, high) => paddedRange(low, high)) },
    },
    series: [{}, ...lines.map(({ values, style }) => ({ points: lonePoints(values, style, step), ...STYLES[style] }))],
    bands: edges.length ? [{ series: edges.toReversed(), fill: "rgba(31,102,179,0.15)" }] : [],
    axes: [
      { ...axis, size: 24, ...(step ? timeTicks(step) : { values: (_, ticks) => ticks.map(tickText) }) },
      { ...axis, space: 28, values: (_, ticks) => ticks.map(tickText), size: (_, ticks) => 14 + 7 * Math.max(4, ...(ticks ?? []).map((tick) => tick.length)) },
    ],
    hooks: {
      setCursor: [({ cursor }) => cursor.idx === null || choose(cursor.idx)],
      drawClear: [(plot) => shaded && shade(plot, ...shaded)],
    },
  }, [x, ...lines.map((line) => line.values)], canvas);

  const show = (min, max) => plot.batch(() => plot.setScale("x", { min, max }));

  // Zooms by `factor`, and keeps the point `at` in view and under the cursor.
  function moveTo(at, factor = 1) {
    at = Math.max(0, Math.min(x.length - 1, at));
    const { min, max } = plot.scales.x, whole = x.at(-1) - x[0];
    const span = Math.min(whole, Math.max((max - min) * factor, (4 * whole) / x.length));
    const wanted = factor === 1 ? Math.max(x[at] - span, Math.min(x[at], min)) : x[at] - span / 2;
    const start = Math.max(x[0], Math.min(x.at(-1) - span, wanted));
    show(start, start + span);
    plot.setCursor({ left: Math.max(0, plot.valToPos(x[at], "x")), top: 0 });
    choose(at);
  }

  const page = step === 1 ? 12 : 4;
  const keys = {
    ArrowLeft: () => moveTo(index - 1),
    ArrowRight: () => moveTo(index + 1),
    PageUp: () => moveTo(index - page),
    PageDown: () => moveTo(index + page),
    Home: () => moveTo(0),
    End: () => moveTo(x.length - 1),
    "+": () => moveTo(index, 0.5),
    "=": () => moveTo(index, 0.5),
    "-": () => moveTo(index, 2),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  for (const type of ["pointerdown", "pointermove"]) {
    plot.over.addEventListener(type, ({ pointerType, clientX }) => {
      plot.syncRect(); // the page may have moved since uPlot last measured it
      const { left, width } = plot.over.getBoundingClientRect();
      if (pointerType !== "mouse") plot.setCursor({ left: Math.max(0, Math.min(width, clientX - left)), top: 0 });
    });
  }
  plot.over.addEventListener("touchend", (event) => event.cancelable && event.preventDefault()); // two taps are no double click
  const button = (text, ariaLabel, key) => Object.assign(element("button", "", text), { ariaLabel, title: ariaLabel, onclick: keys[key] });
  const buttons = [["‹", "Earlier", "ArrowLeft"], ["›", "Later", "ArrowRight"], ["+", "Zoom in", "+"], ["−", "Zoom out", "-"]];
  const named = new Map(lines.map(({ name, style }) => [name, style]));
  const legend = named.size > 1 ? [...named].map(([name, style]) => element("span", `key ${style}`, name)) : [];

  if (first) show(x[first], x.at(-1));
  choose(chosen ?? x.length - 1);
  plots.set(canvas, plot);
  resizing.observe(canvas);
  return element("div", "chart",
    readout,
    element("div", "above", element("span", "y-label", y_label), element("span", "zoom on-screen", ...(step && height > 150 ? buttons : []).map((each) => button(...each)))),
    canvas,
    element("p", "x-label", x_label),
    element("p", "legend", ...legend),
  );
}

const tickText = (value) => (value + 0).toLocaleString("en", { maximumSignificantDigits: 9 });

function timeTicks(step) {
  if (step === "day") return { splits: spacedPoints, values: (plot, ticks) => ticks.map((tick) => periodText(tick, step)) };
  const values = (plot, ticks, axis, space, gap) => ticks.map((tick) => periodText(tick, gap >= 12 ? 12 : step));
  return { incrs: [...TICK_GAPS[step], ...YEAR_GAPS], values, space: 56 };
}

// As many of the points in view as there is room to name, from the newest back.
function spacedPoints({ data: [x], bbox }, axis, min, max) {
  const gap = (80 * devicePixelRatio * (max - min)) / bbox.width;
  const inView = x.filter((point) => min <= point && point <= max);
  return inView.reduceRight((kept, point) => (kept[0] - point < gap ? kept : [point, ...kept]), []);
}

function paddedRange(low, high) {
  const margin = Math.max(0.06 * (high - low), (LEAST_HEIGHT * Math.abs(high) - (high - low)) / 2) || 1;
  return [low - margin, high + margin];
}

// A value with no neighbour makes no line, and a few values are easier to read as dots.
function lonePoints(values, style, step) {
  const known = values.flatMap((value, at) => (value === null ? [] : [at]));
  const isFew = known.length < 25 && style === (step === "day" ? "forecast" : "actual");
  const dots = known.filter((at) => isFew || (values[at - 1] ?? values[at + 1] ?? null) === null);
  return { show: false, filter: dots, size: 5, stroke: STYLES[style].stroke, fill: STYLES[style].stroke };
}

function shade(plot, from, text) {
  const { ctx, bbox } = plot, right = bbox.left + bbox.width;
  const left = Math.max(bbox.left, plot.valToPos(from, "x", true));
  if (left >= right) return;
  ctx.save();
  ctx.fillStyle = "rgba(95,108,123,0.09)";
  ctx.fillRect(left, bbox.top, right - left, bbox.height);
  Object.assign(ctx, { fillStyle: GREY, font: plot.axes[0].font[0], textAlign: "right", textBaseline: "bottom" });
  ctx.fillText(text, right - 8, bbox.top + bbox.height - 4);
  ctx.restore();
}

function resize(canvas, width) {
  const plot = plots.get(canvas);
  if (width && width !== plot.width) plot.batch(() => plot.setSize({ width, height: plot.height }));
}

const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.isConnected) {
      resize(target, target.clientWidth);
    } else {
      plots.get(target).destroy();
      plots.delete(target);
      resizing.unobserve(target);
    }
  }
});

// A canvas does not follow the paper's width by itself.
addEventListener("beforeprint", () => plots.forEach((_, canvas) => resize(canvas, canvas.closest("figure:not(.wide)") ? PAPER_WIDTH / 2 - 10 : PAPER_WIDTH)));
addEventListener("afterprint", () => plots.forEach((_, canvas) => resize(canvas, canvas.clientWidth)));
