// The report's table: searching, sorting, and opening a row. Each series is one <tbody>.

const prices = byId("prices");
const pastHeading = byId("past");
const fold = (text) => text.normalize("NFKC").toLowerCase();
const entries = [...prices.querySelectorAll("tbody[data-series]")].map((body) => {
  const cells = [...body.rows[0].cells];
  const texts = [...body.querySelectorAll(".name, .verdict, .count")].map((part) => part.textContent);
  const keys = cells.map((cell) => (cell.dataset.key ? Number(cell.dataset.key) : null));
  keys[0] = cells[0].firstChild.textContent;
  return { body, keys, isPast: "past" in body.dataset, text: fold([body.dataset.words, ...texts].join(" ")) };
});
const firstRows = Number(prices.dataset.firstRows);
const headers = [...prices.tHead.rows[0].cells];
let limit = firstRows;

function filter(most = limit) {
  const words = fold(byId("search").value).split(/\s+/);
  let found = 0;
  for (const { body, text } of entries) {
    const isHidden = !words.every((word) => text.includes(word)) || ++found > most;
    if (body.hidden !== isHidden) body.hidden = isHidden;
  }
  pastHeading.hidden = !entries.some(({ body, isPast }) => isPast && !body.hidden);
  const shown = Math.min(found, most);
  const [part, whole] = [shown, entries.length].map((count) => count.toLocaleString("en"));
  byId("tally").textContent = !shown ? "No series to show." : shown < entries.length ? `Showing ${part} of ${whole} series.` : "";
  byId("more").hidden = found <= most;
}

// Blanks come last in either direction, and forecasts of the past stay under their own heading.
function sort(column, order) {
  if (headers[column].ariaSort === order) return;
  const compare = column ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  entries.sort(({ keys: { [column]: a }, isPast }, { keys: { [column]: b }, isPast: isOtherPast }) =>
    isPast - isOtherPast || (a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (order === "ascending" ? 1 : -1)),
  );
  headers.forEach((header, at) => (header.ariaSort = at === column ? order : null));
  prices.append(...entries.map(({ body }) => body));
  prices.insertBefore(pastHeading, entries.find(({ isPast }) => isPast)?.body ?? null);
}

function toggle(body, isOpen = !body.classList.contains("open")) {
  if (isOpen === body.classList.contains("open")) return;
  body.classList.toggle("open");
  body.querySelector("button").ariaExpanded = isOpen;
  if (!isOpen) return body.rows[1].remove();
  const page = readPage(body.dataset.page);
  const charts = page.sections.flatMap(({ figures }) => figures).filter(({ kind }) => kind === "prices");
  const link = Object.assign(element("a", "", "Why this forecast, and its track record"), { href: body.querySelector("a").href });
  const cell = element("td", "", ...drawLead(page), element("p", "on-screen", link), ...charts.map(drawFigure));
  body.append(element("tr", "details", Object.assign(cell, { colSpan: headers.length })));
}

// What the reader has set up is kept in the browser's history, so that Back and Reload return to it.
function remember() {
  const column = headers.findIndex((header) => header.ariaSort);
  const open = [...prices.querySelectorAll(".open")].map((body) => body.dataset.series);
  history.replaceState({ search: byId("search").value, column, order: headers[column].ariaSort, limit, open }, "");
}

function restore(state) {
  if (state) {
    byId("search").value = state.search;
    limit = state.limit;
    sort(state.column, state.order);
    entries.forEach(({ body }) => toggle(body, state.open.includes(body.dataset.series)));
  }
  filter();
}

prices.addEventListener("click", ({ target }) => {
  if (target.closest("#prices > thead button")) {
    const header = target.closest("th");
    const isAscending = header.ariaSort ? header.ariaSort === "descending" : header.matches(".name, .trust");
    sort(header.cellIndex, isAscending ? "ascending" : "descending");
    filter();
  } else if (target.closest(".row") && !target.closest("a")) {
    toggle(target.closest("tbody"));
  }
  remember();
});
byId("search").addEventListener("input", () => remember(filter((limit = firstRows))));
byId("more").addEventListener("click", () => remember(filter((limit *= 3))));
addEventListener("beforeprint", () => filter(Infinity));
addEventListener("afterprint", () => filter());
