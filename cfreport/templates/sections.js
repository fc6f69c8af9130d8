// Draws the pages, sections and figures of cfreport/sections.py.

function table({ columns, rows, text_columns }) {
  const style = (text, at) => (!text_columns.includes(at) ? "" : /^\d.{0,12}$/.test(text) ? "words unbroken" : "words");
  const row = (tag, texts) => element("tr", "", ...texts.map((text, at) => element(tag, style(text, at), text)));
  const body = element("tbody", "", ...rows.map((texts) => row("td", texts)));
  return element("div", "scrolls", element("table", "figures", element("thead", "", row("th", columns)), body));
}

function bars({ bars, axis_label }) {
  const ends = [0, ...bars.flatMap(([, start, end]) => [start, end])];
  const low = Math.min(...ends), width = Math.max(...ends) - low || 1;
  const percent = (length) => `${(100 * length) / width}%`;
  const rows = bars.map(([label, start, end, text, tone]) => {
    const bar = element("span", `bar ${tone}`), track = element("span", "track", bar);
    Object.assign(bar.style, { left: percent(Math.min(start, end) - low), width: percent(Math.abs(end - start)) });
    track.style.setProperty("--zero", percent(-low));
    return element("div", tone, element("span", "", label), track, element("span", "amount", text));
  });
  return element("div", "", element("div", "bars", ...rows), element("p", "x-label", axis_label));
}

function heatMap({ columns, rows, cells, x_label, y_label }) {
  const cell = (content) => {
    if (!content) return element("td", "");
    const [depth, title, isChosen] = content, made = element("td", "", isChosen ? "★" : "");
    made.style.background = `rgba(31,102,179,${0.1 + 0.9 * depth})`;
    return Object.assign(made, { title });
  };
  const body = rows.map((name, at) => element("tr", "", element("th", "", name), ...cells[at].map(cell)));
  const foot = element("tr", "", ...["", ...columns].map((name) => element("th", "", name)));
  return element("div", "", element("p", "y-label", y_label), element("div", "scrolls", element("table", "heat", ...body, foot)), element("p", "x-label", x_label));
}

function plainLines(chart) {
  const describe = (at) => {
    const known = chart.lines.filter(({ values }) => values[at] !== null);
    const edges = known.filter(({ style }) => style === "edge");
    const pairs = known.filter(({ style }) => style !== "edge").map(({ name, values }) => [name, figure(values[at])]);
    return edges.length ? [...pairs, [edges[0].name, edges.map(({ values }) => figure(values[at])).join(" to ")]] : pairs;
  };
  return lineChart(chart, describe);
}

const DRAW = {
  table,
  bars,
  heat_map: heatMap,
  lines: plainLines,
  prices: (chart) => element("div", "", priceChart(chart), chart.forecast ? forecastTables(chart) : ""),
};

function drawFigure(shown) {
  const title = shown.title && shown.kind !== "prices" ? element("h3", "", shown.title) : "";
  const caption = shown.caption ? element("figcaption", "", paragraph(shown.caption)) : "";
  return element("figure", `of-${shown.kind}${shown.is_wide ? " wide" : ""}`, title, caption, DRAW[shown.kind](shown));
}

function drawSection({ title, lines, figures }) {
  return element("section", "", title ? element("h2", "", title) : "", ...lines.map((line) => paragraph(line)), element("div", "columns", ...figures.map(drawFigure)));
}

function drawLead({ lead, warnings }) {
  return [...lead.map((line) => paragraph(line, "lead")), ...warnings.map((line) => paragraph(line, "caution"))];
}

const readPage = (id) => JSON.parse(byId(id).text);

function drawPage(place, page) {
  place.replaceChildren(...drawLead(page), ...page.sections.map(drawSection));
}
