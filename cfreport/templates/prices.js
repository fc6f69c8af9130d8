// A series' prices and forecast, from cfreport/price_chart.py: the chart, and a table of every forecast period.

const capital = (text) => text[0].toUpperCase() + text.slice(1);

function priceChart({ title, step, unit, history, statuses, forecast, earlier }) {
  const ends = [history, forecast?.p50].filter(Boolean).map(({ start, values }) => start + step * (values.length - 1));
  const x = [];
  for (let month = history.start; month <= Math.max(...ends); month += step) x.push(month);
  const valueAt = ({ start, values }, month) => values[(month - start) / step] ?? null;
  const line = (name, style, run) => ({ name, style, values: x.map((month) => valueAt(run, month)) });

  const lines = [line("Actual", "actual", history)];
  if (forecast) {
    lines.push(
      line("Forecast (P50)", "forecast", forecast.p50),
      line("80% range", "edge", forecast.p10),
      line("80% range", "edge", forecast.p90),
      line("P80", "p80", forecast.p80),
    );
  }
  lines.push(...earlier.map((run) => line("Past forecasts", "earlier", run)));
  const marks = [...new Set(Object.values(statuses))];
  if (marks.length) {
    const values = x.map((month) => (statuses[month] ? valueAt(history, month) : null));
    lines.push({ name: capital(marks.join(" or ")), style: "marked", values });
  }

  function describe(at) {
    const month = x[at], actual = valueAt(history, month), figures = [];
    if (actual !== null) figures.push([capital(statuses[month] ?? "actual"), figure(actual)]);
    if (forecast && month > forecast.p50.start && valueAt(forecast.p50, month) !== null) {
      const [, p50, , range, p80] = forecastRow(forecast, (month - forecast.p50.start) / step, step);
      figures.push([month > forecast.tested_to ? "Untested forecast" : "Forecast", p50], ["80% range", range], ["P80", p80]);
    }
    return figures;
  }

  const pastShown = innerWidth < 700 ? 24 : 60;
  return lineChart(
    { title, x, step, lines, x_label: { 1: "Month", 3: "Quarter", 12: "Year" }[step], y_label: unit, height: 300 },
    describe,
    {
      first: Math.max(0, history.values.length - pastShown),
      chosen: forecast ? x.indexOf(forecast.headline) : undefined,
      shaded: forecast && forecast.tested_to < x.at(-1) && [forecast.tested_to, "untested"],
    },
  );
}

function forecastRow({ p10, p50, p80, p90 }, horizon, step) {
  const [low, median, budget, high] = [p10, p50, p80, p90].map(({ values }) => values[horizon]);
  const period = periodText(p50.start + horizon * step, step);
  return [period, figure(median), change(median / p50.values[0]), `${figure(low)} to ${figure(high)}`, figure(budget)];
}

// Twelve periods a table, so that the tables can stand side by side.
function forecastTables({ forecast, step }) {
  const rows = forecast.p50.values.slice(1).map((_, at) => forecastRow(forecast, at + 1, step));
  const tables = [];
  for (let first = 0; first < rows.length; first += 12) {
    tables.push(table({ columns: ["Period", "P50", "Change", "80% range", "P80"], rows: rows.slice(first, first + 12), text_columns: [0] }));
  }
  const made = element("div", "periods", ...tables);
  made.querySelectorAll("tbody tr").forEach((row, at) => {
    const month = forecast.p50.start + (at + 1) * step;
    row.classList.toggle("untested", month > forecast.tested_to);
    if (month <= forecast.past_to) row.cells[0].append(element("span", "faint", " past"));
  });
  return made;
}
