// Charts. A month is counted from January 1970.

const INK = "#1c2b3a", BLUE = "#1f66b3", AMBER = "#b45f06", GREY = "#5f6c7b", RULE = "#e6eaee";
const PAPER_WIDTH = 660;

const byId = (id) => document.getElementById(id);

// Plotly reads tags in its labels.
const asLabel = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function draw(place, traces, layout) {
  if (!window.Plotly) {
    document.head.append(Object.assign(document.createElement("script"), { text: byId("plotly").text }));
  }
  const axis = { gridcolor: RULE, zerolinecolor: "#b9c2cc", ticklabelstandoff: 4, automargin: true, fixedrange: true };
  const template = {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: GREY },
      colorway: [BLUE, AMBER, INK],
      margin: { l: 8, r: 12, t: 12, b: 8 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
      hoverlabel: { bgcolor: "white" },
      dragmode: false,
      xaxis: axis,
      yaxis: axis,
    },
  };
  place.style.height = `${layout.height}px`;
  const config = { displayModeBar: false, responsive: true, typesetMath: false };
  Plotly.newPlot(place, traces, { ...layout, height: undefined, template }, config);
}

function drawFan(place, { step, unit, history, fan, earlier }) {
  const day = (month) => new Date(Date.UTC(1970, month)).toISOString().slice(0, 10);
  const days = (start, values) => values.map((_, at) => day(start + at * step));
  const size = Math.abs(history.values.at(-1));
  const format = size >= 1000 ? ",.0f" : size >= 1 ? ",.2f" : ".3~g";
  const line = (name, start, y, style, more) => ({
    name, x: days(start, y), y, mode: "lines", line: style, hovertemplate: `%{y:${format}}`, ...more,
  });
  const traces = [], shapes = [], annotations = [];

  if (fan) {
    const fill = { fill: "tonexty", fillcolor: "rgba(31,102,179,0.15)" };
    traces.push(
      line("P10", fan.start, fan.p10, { width: 0, color: BLUE }, { showlegend: false, legendgroup: "range" }),
      line("80% range", fan.start, fan.p90, { width: 0, color: BLUE }, {
        ...fill, legendgroup: "range", legendrank: 3, hovertemplate: `%{y:${format}}<extra>P90</extra>`,
      }),
      line("P80", fan.start, fan.p80, { width: 1, color: BLUE, dash: "dash" }, { legendrank: 4 }),
      line("Forecast", fan.start, fan.p50, { width: 2.5, color: BLUE }, { legendrank: 2 }),
    );
    if (fan.tested < fan.p50.length - 1) {
      const [x0, x1] = [fan.tested, fan.p50.length - 1].map((horizon) => day(fan.start + horizon * step));
      shapes.push({ x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor: "rgba(95,108,123,0.09)", line: { width: 0 } });
      annotations.push({ text: "untested", x: x1, xanchor: "right", yref: "paper", y: 0, showarrow: false });
    }
  }
  earlier.forEach(({ start, values }, at) => {
    const more = { legendgroup: "earlier", showlegend: at === 0, hoverinfo: "skip", hovertemplate: "" };
    traces.push(line("Past forecasts", start, values, { width: 1.5, color: "#c2418b", dash: "dot" }, more));
  });
  const mode = history.values.length < 40 || history.values.includes(null) ? "lines+markers" : "lines";
  traces.push(
    line("Actual", history.start, history.values, { width: 2, color: INK }, { mode, marker: { size: 4 }, legendrank: 1 }),
  );
  for (const [name, places, symbol] of [
    ["Imputed", history.imputed, "circle"],
    ["Provisional", history.provisional, "diamond"],
  ]) {
    if (!places.length) continue;
    traces.push({
      name,
      x: places.map((at) => day(history.start + at * step)),
      y: places.map((at) => history.values[at]),
      mode: "markers",
      marker: { symbol, size: 7, color: "white", line: { color: AMBER, width: 1.5 } },
      hovertemplate: `%{y:${format}}`,
    });
  }

  draw(place, traces, {
    height: 340,
    hovermode: "x unified",
    showlegend: true,
    shapes,
    annotations,
    xaxis: { type: "date", hoverformat: { 1: "%Y-%m", 3: "%Y-Q%q", 12: "%Y" }[step] },
    yaxis: { title: { text: asLabel(unit), standoff: 8 }, tickformat: ",~g" },
  });
}

// A chart does not follow the paper's width by itself.
function fitCharts(isPrinting) {
  for (const place of document.querySelectorAll(".js-plotly-plot")) {
    const width = PAPER_WIDTH / (place.closest("figure:not(.wide)") ? 2.1 : 1);
    Plotly.relayout(place, isPrinting ? { width } : { width: null, autosize: true });
  }
}
addEventListener("beforeprint", () => fitCharts(true));
addEventListener("afterprint", () => fitCharts(false));
