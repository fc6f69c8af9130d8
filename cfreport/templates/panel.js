// One series' details, from cfreport/panel.py. Text enters the page as text nodes, never as markup.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function figuresTable([title, columns, rows, words]) {
  const cell = (tag, text, at) => {
    const made = element(tag, words.includes(at) ? "words" : "", text);
    if (columns[at] === "How it works") made.classList.add("prose", "faint");
    if (columns[at] === "Weight" && tag === "td") {
      made.classList.add("weight");
      made.style.backgroundSize = `${parseFloat(text) || 0}% 60%`;
    }
    return made;
  };
  const row = (tag, texts) => element("tr", "", ...texts.map((text, at) => cell(tag, text, at)));
  const table = element("table", "figures",
    element("thead", "", row("th", columns)),
    element("tbody", "", ...rows.map((texts) => row("td", texts))),
  );
  return element("div", "", element("h3", "", title), element("div", "scrolls", table));
}

function showPanel(place, id) {
  const [cautions, alerts, trust, source, tables, chart] = JSON.parse(byId(id).text);
  const canvas = element("div", "chart");
  place.append(
    element("p", "source", source),
    ...[...alerts, ...cautions].map((text) => element("p", "caution", text.replaceAll("`", ""))),
    canvas,
    element("p", "", trust.join(" ")),
    element("div", "columns", ...Object.values(tables).map(figuresTable)),
  );
  if (chart.history) drawFan(canvas, chart);
}
