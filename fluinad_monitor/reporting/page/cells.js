// A sentence and its translations, as elements of the page.
const NOT_STORED = "text not stored";
const CHANGES = { new: "worse", fixed: "better", persistent: "still wrong" };

function badge(word) {
  const node = element("strong", word, { className: "verdict" });
  node.dataset.verdict = word;
  return node;
}

function sentence(tag, text, allSpans = []) {
  if (text) return element(tag, marked(text, allSpans), { dir: "auto", className: "text" });
  return element(tag, text === null ? NOT_STORED : "empty", { className: "absent" });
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

/** A row's source, reference and translations. `names` are those of the model and of its baseline. */
function texts(row, names, terms = []) {
  const [gone, added] = changedSpans(row.before ? row.before.output : null, row.output);
  const entry = (name, translated, changes) => [
    element("dt", element("bdi", name)),
    output("dd", translated, [...searchSpans(translated.output, terms), ...changes]),
  ];
  const before = row.before ? entry(names.baseline, row.before, gone) : [];
  return element("dl", [...context(row, terms), ...before, ...entry(names.model, row, added)], { className: "texts" });
}

/** The error rates that a translation counts towards, or else what is wrong with it. */
function labelOf({ labels }) {
  const errors = errorRates.filter(({ value }) => labels.includes(value));
  const faults = [!labels.includes("fluent") && "disfluent", labels.includes("inadequate") && "inadequate"];
  return (errors.length ? errors.map(({ text }) => text) : faults.filter(Boolean)).join(", ") || "not flagged";
}

const KIND_MEANINGS = JSON.parse(byId("kind").dataset.meanings);

/** What the checks found in a translation, in words. */
function causes(row) {
  const meaning = KIND_MEANINGS[row.kind];
  const kind = row.kind && (meaning ? `${row.kind}: ${meaning}` : row.kind);
  return [...row.findings.map(({ words }) => words), kind].filter(Boolean);
}

/** Each quotation keeps its own direction, or right-to-left words would change places. */
const isolated = (text) => text.split(/(?<=“)([^“”]*)(?=”)/).map((part, place) => (place % 2 ? element("bdi", part) : part));

/** "fell from 32.1 to 28.4", or the like. */
function movement(before, after) {
  const [from, to] = [before, after].map((score) => score.toFixed(1));
  return from === to ? `stayed at ${to}` : `${after < before ? "fell" : "rose"} from ${from} to ${to}`;
}

/** The flags of a row's own translation, and not of the baseline's. `notes` follow its causes. */
function stateCell(row, notes = []) {
  const change = row.change ? [badge(CHANGES[row.change]), " "] : [];
  const details = [...causes(row), ...notes].map((cause) => element("div", isolated(cause), { className: "cause" }));
  return element("td", [...change, labelOf(row), ...details], { className: "state" });
}

function scoreCells(set, row) {
  return set.scores.map(({ title, digits }, place) => {
    const cell = element("td", row.scores[place].toFixed(digits), { className: "number" });
    cell.dataset.title = title;
    return cell;
  });
}

/** The riskiest errors of the model that the page is about, or of each system that is compared with the first. */
function showWorst(place) {
  const set = sets.find(({ run, devSet }) => run === place.dataset.run && !devSet);
  if (!set) return;
  const item = (row) => element("li", [
    element("p", isolated(`Line ${row.line}. ${causes(row).join("; ")}`), { className: "cause" }),
    texts(row, { model: "translation" }),
  ]);
  for (const [where, worst] of set.worst) {
    place.append(
      element("h3", worst.length ? `The worst translations by ${where}` : `No translation by ${where} has a critical error`),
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
  const headers = [set.isRun ? "checkpoint" : "system", "translation", "flags"].map((title) => element("th", title));
  const scores = set.scores.map(({ title, meaning }) => element("th", title, { className: "number", title: meaning }));
  dialog.querySelector("thead").replaceChildren(element("tr", [...headers, ...scores]));
  // Checkpoints in a row that wrote the same sentence share one row.
  const picks = set.picks[index];
  const starts = [...picks.keys()].filter((point) => point >= set.checkpoints || picks[point] !== picks[point - 1]);
  const rows = starts.map((start, place) => {
    const end = (starts[place + 1] ?? picks.length) - 1;
    const span = (set.isRun ? set.points : set.shortNames)[start] + (end > start ? ` to ${set.points[end]}` : "");
    const row = version(set, index, start);
    const other = set.isRun ? start - 1 : (baseline ?? 0);
    const [, added] = changedSpans(other >= 0 ? version(set, index, other).output : null, row.output);
    const cells = [output("td", row, added), stateCell(row), ...scoreCells(set, row)];
    return element("tr", [element("th", span, { scope: "row" }), ...cells]);
  });
  dialog.querySelector("tbody").replaceChildren(...rows);
  if (!dialog.open) dialog.showModal();
}
