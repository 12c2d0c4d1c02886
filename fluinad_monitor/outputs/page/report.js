// The segment table and each sentence's history. Users' text only ever becomes textContent.
const PAGE_SIZE = 25;
const byId = (id) => document.getElementById(id);

const packed = atob(byId("payload").textContent);
const bytes = new Uint8Array(packed.length);
for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const runs = await new Response(unpacked).json();

let run;
let page = 0;
let order = { column: "risk", descending: true };

function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function sentence(tag, text) {
  if (text) return element(tag, text, { dir: "auto", className: "text" });
  return element(tag, text === null ? "text not stored" : "empty", { className: "absent" });
}

/** The error rates that a translation counts towards, or else what is wrong with it. */
function describe(labels) {
  const errors = [...byId("rate").options].filter(({ value }) => labels.includes(value));
  const faults = [!labels.includes("fluent") && "disfluent", labels.includes("inadequate") && "inadequate"];
  return (errors.length ? errors.map(({ text }) => text) : faults.filter(Boolean)).join(", ") || "not flagged";
}

/** One segment at one checkpoint, keyed by column name. */
function version(index, point) {
  const [line, source, reference, texts] = run.segments[index];
  const pick = run.picks[index][point];
  const [labels, error, risk, scores, findings] = run.facts[index][pick];
  const flagged = labels.includes(byId("rate").value);
  const label = describe(labels);
  const kinds = [error, ...findings.map(([name]) => name)];
  const kind = [error, ...findings.map(([, words]) => words)].filter(Boolean).join("; ");
  const row = { index, line, source, reference, output: texts[pick], flagged, label, kind, kinds, risk };
  run.scores.forEach((name, place) => (row[name] = scores[place]));
  return row;
}

function compared(index) {
  const row = version(index, +byId("point").value);
  const before = byId("baseline").value ? version(index, +byId("baseline").value) : undefined;
  if (row.flagged) row.change = before?.flagged ? "persistent" : "new";
  else if (before?.flagged) Object.assign(row, { change: "fixed", kind: before.kind, kinds: before.kinds });
  if (row.change === "fixed") row.label = row.label === "not flagged" ? "fixed" : `now ${row.label}`;
  else if (row.flagged) row.label = `${row.label}, ${row.change}`;
  return row;
}

function matches(row, query) {
  const status = byId("status").value;
  const kind = byId("kind").value;
  if (status === "flagged" ? !row.flagged : status !== "all" && row.change !== status) return false;
  if (kind && !row.kinds.includes(kind)) return false;
  return !query || [row.source, row.reference, row.output].some((t) => t?.toLowerCase().includes(query));
}

const textColumns = () => ["source", "reference"].filter((_, i) => run.segments.some((s) => s[i + 1]));
const isNumber = (column) => ["line", "risk", ...run.scores].includes(column);

function cell(row, column) {
  if (["source", "reference", "output"].includes(column)) return sentence("td", row[column]);
  if (!isNumber(column)) {
    return element("td", row[column], { className: column === "label" && row.flagged ? "flagged" : "" });
  }
  return element("td", row[column].toFixed(column === "bleu" ? 1 : 2), { className: "number" });
}

function tableRow(cells) {
  const row = element("tr");
  row.append(...cells);
  return row;
}

const heading = (column, text) => element("th", text, { className: isNumber(column) ? "number" : "" });

function sortButton(column) {
  const header = heading(column);
  header.dataset.column = column;
  header.append(element("button", column, { type: "button" }));
  header.firstChild.onclick = () => {
    order = { column, descending: order.column === column ? !order.descending : column === "risk" };
    show(0);
  };
  return header;
}

function show(newPage) {
  page = newPage;
  const query = byId("search").value.trim().normalize().toLowerCase();
  const rows = run.segments.map((_, index) => compared(index)).filter((row) => matches(row, query));
  const { column, descending } = order;
  const ascending = isNumber(column)
    ? (a, b) => a[column] - b[column]
    : (a, b) => (a[column] ?? "").localeCompare(b[column] ?? "");
  rows.sort((a, b) => (descending ? -1 : 1) * ascending(a, b));

  const headers = [...byId("segments").tHead.rows[0].cells];
  for (const header of headers) {
    header.ariaSort = header.dataset.column !== column ? null : descending ? "descending" : "ascending";
  }
  const first = page * PAGE_SIZE;
  const visible = rows.slice(first, first + PAGE_SIZE);
  byId("segments").tBodies[0].replaceChildren(
    ...visible.map((row) => {
      const opener = element("td", "", { className: "number" });
      const ariaLabel = `History of line ${row.line}`;
      opener.append(element("button", row.line, { ariaLabel, onclick: () => showHistory(row) }));
      return tableRow([opener, ...headers.slice(1).map((header) => cell(row, header.dataset.column))]);
    }),
  );
  byId("count").textContent = rows.length
    ? `${first + 1} to ${first + visible.length} of ${rows.length}. A line number opens its history.`
    : "No sentence matches. Show “all sentences” to look beyond the flagged ones.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= rows.length;
}

function showHistory({ index, line, ...text }) {
  const dialog = byId("history");
  byId("history-title").textContent = `Line ${line}`;
  dialog.querySelector("dl").replaceChildren(
    ...textColumns().flatMap((name) => [element("dt", name), sentence("dd", text[name])]),
  );
  const columns = ["output", "label", "kind", "risk", ...run.scores];
  const titles = [run.isRun ? "checkpoint" : "system", ...columns];
  dialog.querySelector("thead").replaceChildren(tableRow(titles.map((name) => heading(name, name))));
  // Checkpoints in a row that wrote the same sentence share one row.
  const picks = run.picks[index];
  const starts = [...picks.keys()].filter((p) => !run.isRun || p === 0 || picks[p] !== picks[p - 1]);
  dialog.querySelector("tbody").replaceChildren(
    ...starts.map((start, place) => {
      const end = (starts[place + 1] ?? picks.length) - 1;
      const span = run.points[start] + (end > start ? ` to ${run.points[end]}` : "");
      const row = version(index, start);
      return tableRow([element("th", span, { scope: "row" }), ...columns.map((name) => cell(row, name))]);
    }),
  );
  dialog.showModal();
}

function choosePoint() {
  const point = +byId("point").value;
  byId("baseline").value = point === 0 ? "" : run.isRun ? point - 1 : 0;
  show(0);
}

function chooseRun() {
  run = runs[byId("run").value];
  const options = () => run.points.map((title, place) => new Option(title, place));
  byId("point").replaceChildren(...options());
  byId("baseline").replaceChildren(new Option("nothing", ""), ...options());
  byId("point").value = run.focus;
  byId("rate").value = run.rate;
  const columns = ["line", ...textColumns(), "output", "label", "kind", "risk", ...run.scores];
  byId("segments").tHead.replaceChildren(tableRow(columns.map(sortButton)));
  if (!columns.includes(order.column)) order = { column: "risk", descending: true };
  choosePoint();
}

byId("run").replaceChildren(...runs.map(({ name }, place) => new Option(name, place)));
byId("run").value = runs.length - 1;
byId("run").onchange = chooseRun;
byId("point").onchange = choosePoint;
for (const id of ["baseline", "rate", "status", "kind", "search"]) byId(id).oninput = () => show(0);
byId("previous").onclick = () => show(page - 1);
byId("next").onclick = () => show(page + 1);
if (runs.length) chooseRun();
else byId("count").textContent = "The segment files have been deleted, so there are no sentences to show.";
