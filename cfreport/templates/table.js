// The report's table: searching, sorting, and opening a row. Each series is one <tbody>.

const table = byId("prices");
const fold = (text) => text.normalize("NFKC").toLowerCase();
const entries = [...table.tBodies].map((body) => {
  const cells = [...body.rows[0].cells];
  const words = [body.dataset.source, ...cells.filter((cell) => cell.matches(".name, .record, .count")).map((cell) => cell.textContent)];
  const keys = cells.map((cell) => (cell.dataset.key ? Number(cell.dataset.key) : null));
  keys[0] = cells[0].firstChild.textContent;
  return { body, keys, text: fold(words.join(" ")) };
});
const firstRows = Number(table.dataset.firstRows);
let limit = firstRows;

function refresh(most = limit) {
  const words = fold(byId("search").value).split(/\s+/);
  let found = 0;
  for (const { body, text } of entries) {
    const isHidden = !words.every((word) => text.includes(word)) || ++found > most;
    if (body.hidden !== isHidden) body.hidden = isHidden;
  }
  const shown = Math.min(found, most);
  const [part, whole] = [shown, entries.length].map((count) => count.toLocaleString("en"));
  byId("tally").textContent = !shown ? "No series to show." : shown < entries.length ? `Showing ${part} of ${whole} series.` : "";
  byId("more").hidden = found <= most;
}

function sortBy(header) {
  const column = header.cellIndex;
  const was = header.getAttribute("aria-sort");
  const isAscending = was ? was === "descending" : header.matches(".name, .record");
  const compare = column ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  entries.sort(({ keys: { [column]: a } }, { keys: { [column]: b } }) =>
    a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (isAscending ? 1 : -1),
  );
  table.querySelector("[aria-sort]").removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  table.append(...entries.map(({ body }) => body));
  refresh();
}

function toggle(body) {
  const isOpen = body.classList.toggle("open");
  body.querySelector("button").setAttribute("aria-expanded", isOpen);
  if (isOpen) {
    const cell = Object.assign(element("td", ""), { colSpan: body.rows[0].cells.length });
    body.append(element("tr", "panel", cell));
    showPanel(cell, body.dataset.panel);
  } else {
    body.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
    body.rows[1].remove();
  }
}

table.addEventListener("click", ({ target }) => {
  if (target.closest("#prices > thead button")) sortBy(target.closest("th"));
  else if (target.closest(".row")) toggle(target.closest("tbody"));
});
byId("search").addEventListener("input", () => refresh((limit = firstRows)));
byId("more").addEventListener("click", () => refresh((limit *= 3)));
addEventListener("beforeprint", () => refresh(Infinity));
addEventListener("afterprint", () => refresh());
refresh();
