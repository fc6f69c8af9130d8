// Figures and periods as cfreport/wording.py writes them. A month is counted from January 1970.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });

function figure(value) {
  const size = Math.abs(value);
  return size >= 1000 ? WHOLE.format(value) : size >= 1 ? value.toFixed(2) : String(Number(value.toPrecision(3)));
}

function change(ratio) {
  const percent = (100 * (ratio - 1)).toFixed(1);
  return Number(percent) === 0 ? "0.0%" : `${ratio > 1 ? "+" : ""}${percent}%`;
}

// `step` is the months in a period. With "day", `at` counts days.
function periodText(at, step) {
  if (step === "day") return new Date(at * 864e5).toISOString().slice(0, 10);
  const text = new Date(Date.UTC(1970, at)).toISOString().slice(0, 7);
  return { 1: text, 3: `${text.slice(0, 4)}-Q${Math.ceil(text.slice(5) / 3)}`, 12: text.slice(0, 4) }[step];
}

// Text enters the page as text nodes, never as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// What stands between backticks is a command. A date is kept on one line.
function paragraph(text, className) {
  const marked = (text, pattern, tag) => text.split(pattern).map((part, at) => (at % 2 ? element(tag, "", part) : part));
  const parts = marked(text, "`", "code").flatMap((part) => (part instanceof Node ? part : marked(part, /(\d{4}(?:-\d\d)+)/, "time")));
  return element("p", className, ...parts);
}

const byId = (id) => document.getElementById(id);
