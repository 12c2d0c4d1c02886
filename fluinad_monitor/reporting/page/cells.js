// A segment as elements.
const CHANGES = { new: "worse", fixed: "better", persistent: "still wrong" };

function badge(word) {
  const node = element("strong", word, { className: "verdict" });
  node.dataset.verdict = word;
  return node;
}

function sentence(tag, text, allSpans = []) {
  if (text) return element(tag, marked(text, allSpans), { dir: "auto", className: "text" });
  return element(tag, text === null ? "text not stored" : "empty", { className: "absent" });
}

function output(tag, row, more) {
  const written = findingSpans(row.output, row.findings.flatMap((finding) => finding.written));
  const loops = row.labels.includes("looping") ? loopSpans(row.output) : [];
  return sentence(tag, row.output, [...written, ...loops, ...more]);
}

/** The source and the reference, of those that there are, as terms and descriptions. */
function context(row, terms = []) {
  const expected = row.findings.flatMap((finding) => finding.expected);
  return ["source", "reference"].filter((side) => row[side]).flatMap((side) => [
    element("dt", side),
    sentence("dd", row[side], [...searchSpans(row[side], terms), ...findingSpans(row[side], expected)]),
  ]);
}

function texts(row, terms = []) {
  const [gone, added] = changedSpans(row.before ? row.before.output : null, row.output);
  const entry = (title, one, changes) => [
    element("dt", title),
    output("dd", one, [...searchSpans(one.output, terms), ...changes]),
  ];
  const translations = row.before
    ? [...entry("before", row.before, gone), ...entry("now", row, added)]
    : entry("output", row, []);
  return element("dl", [...context(row, terms), ...translations], { className: "texts" });
}

/** The error rates that a translation counts towards, or else what is wrong with it. */
function labelOf({ labels }) {
  const errors = [...byId("rate").options].filter(({ value }) => labels.includes(value));
  const faults = [!labels.includes("fluent") && "disfluent", labels.includes("inadequate") && "inadequate"];
  return (errors.length ? errors.map(({ text }) => text) : faults.filter(Boolean)).join(", ") || "not flagged";
}

function causes(row) {
  const meaning = [...byId("kind").options].find(({ value }) => value === row.kind)?.title;
  const kind = row.kind && (meaning ? `${row.kind}: ${meaning}` : row.kind);
  return [...row.findings.map(({ words }) => words), kind].filter(Boolean);
}

/** Each quotation keeps its own direction, or right-to-left words would change places. */
const isolated = (text) => text.split(/(?<=“)([^“”]*)(?=”)/).map((part, place) => (place % 2 ? element("bdi", part) : part));

/** Always its present state. */
function stateCell(row) {
  const change = row.change ? [badge(CHANGES[row.change]), " "] : [];
  const details = causes(row).map((cause) => element("div", isolated(cause), { className: "cause" }));
  return element("td", [...change, labelOf(row), ...details], { className: "state" });
}

function scoreCells(set, row) {
  return set.scores.map(({ title, digits }, place) => {
    const cell = element("td", row.scores[place].toFixed(digits), { className: "number" });
    cell.dataset.title = title;
    return cell;
  });
}

/** The riskiest errors of the weights that the page recommends. */
function showWorst(place) {
  const set = sets.find(({ run, devSet }) => run === place.dataset.run && !devSet);
  if (!set) return;
  const item = (row) => element("li", [
    element("p", isolated(`Line ${row.line}. ${causes(row).join("; ")}`), { className: "cause" }),
    texts(row),
  ]);
  for (const [where, worst] of set.worst) {
    place.append(
      element("h3", worst.length ? `The worst sentences of ${where}` : `No sentence of ${where} is flagged`),
      element("ol", worst.map((parts) => item(translation(...parts)))),
    );
  }
}

/** A checkpoint is set against the one before it, and a system against the view's baseline. */
function showHistory({ set, open: index, baseline }) {
  const dialog = byId("history");
  const first = version(set, index, 0);
  byId("history-title").textContent = `Line ${first.line}`;
  dialog.querySelector("dl").replaceChildren(...context({ ...first, findings: [] }));
  const headers = [set.isRun ? "checkpoint" : "system", "output", "state"].map((title) => element("th", title));
  const scores = set.scores.map(({ title, meaning }) => element("th", title, { className: "number", title: meaning }));
  dialog.querySelector("thead").replaceChildren(element("tr", [...headers, ...scores]));
  // Checkpoints in a row that wrote the same sentence share one row.
  const picks = set.picks[index];
  const isOwnRow = (point) => !set.names[point].startsWith("checkpoint ") || !set.isRun;
  const starts = [...picks.keys()].filter((point) => isOwnRow(point) || picks[point] !== picks[point - 1]);
  const rows = starts.map((start, place) => {
    const end = (starts[place + 1] ?? picks.length) - 1;
    const span = set.points[start] + (end > start ? ` to ${set.points[end]}` : "");
    const row = version(set, index, start);
    const other = set.isRun ? start - 1 : (baseline ?? 0);
    const [, added] = changedSpans(other >= 0 ? version(set, index, other).output : null, row.output);
    const cells = [output("td", row, added), stateCell(row), ...scoreCells(set, row)];
    return element("tr", [element("th", span, { scope: "row" }), ...cells]);
  });
  dialog.querySelector("tbody").replaceChildren(...rows);
  if (!dialog.open) dialog.showModal();
}
