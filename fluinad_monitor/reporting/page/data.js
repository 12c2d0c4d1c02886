// The sentences that travel in the page, and which of them a view asks for.
const byId = (id) => document.getElementById(id);
const ANY_FLAG = "any";

async function unpack() {
  const packed = atob(byId("payload").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The sentences of each dev set of each run. */
const sets = await unpack();

/** The error rates that a sentence can be flagged for, as options of the list "Flagged as". */
const errorRates = [...byId("rate").options].filter(({ value }) => value !== ANY_FLAG);

function translation(line, source, reference, output, [labels, kind, scores, evidence, kinds, bleu]) {
  const findings = evidence.map(([words, written, expected]) => ({ words, written, expected }));
  return { line, source, reference, output, labels, kind, scores, findings, kinds, bleu };
}

/** One sentence's translation by one checkpoint or system. */
function version(set, index, point) {
  const [line, source, reference, texts] = set.segments[index];
  const pick = set.picks[index][point];
  return { index, ...translation(line, source, reference, texts[pick], set.facts[index][pick]) };
}

const versions = (set, point) => set.segments.map((_, index) => version(set, index, point));

const isFlagged = ({ labels }, rate) => (rate === ANY_FLAG ? errorRates.some(({ value }) => labels.includes(value)) : labels.includes(rate));

const isSound = (row) => !isFlagged(row, ANY_FLAG) && !row.labels.includes("inadequate");

/** An error that gives way to another kind of error is neither fixed nor new. */
function changeOf(before, now, rate) {
  if (!isFlagged(before, rate) && !isFlagged(now, rate)) return undefined;
  if (isSound(now)) return "fixed";
  return isSound(before) ? "new" : "persistent";
}

/** Every sentence of a view. With a baseline, each has its translation `before`, its `change` and its `drop` in BLEU. */
function compared({ set, point, baseline, rate }) {
  return versions(set, point).map((row) => {
    const flagged = isFlagged(row, rate);
    if (baseline === null) return { ...row, flagged, drop: 0 };
    const before = version(set, row.index, baseline);
    return { ...row, flagged, before, change: changeOf(before, row, rate), drop: before.bleu - row.bleu };
  });
}

function hasStatus(row, status) {
  if (status === "all") return true;
  if (status === "flagged") return row.flagged;
  if (status === "fell") return row.drop > 0;
  if (status === "rose") return row.drop < 0;
  return row.change === status;
}

/** In the list of fixed errors, the kinds are those that the baseline had. */
const kindsOf = (row, status) => (status === "fixed" ? row.before.kinds : row.kinds);

/** What was typed, as words, quoted phrases and line numbers. `line 12` is also sought as text. */
function searchTerms(search) {
  const parts = folded(search).matchAll(/["“”„«»]([^"“”„«»]*)["“”„«»]?|\bline (\d+)(?!\S)|\S+/g);
  const terms = [...parts].map(([whole, phrase, line]) => ({ text: (phrase ?? whole).trim(), line: line ?? whole }));
  return terms.filter(({ text }) => text);
}

const isNamedBy = (terms, row) => terms.some(({ line }) => line === String(row.line));

function hasTerms(row, terms) {
  if (!terms.length) return true;
  const sides = [row.source, row.reference, row.output, row.before?.output].map((side) => folded(side ?? ""));
  return terms.every((term) => isNamedBy([term], row) || sides.some((side) => side.includes(term.text)));
}

/** The rows that a view asks for, of those that `compared` gives. */
function matching(rows, { status, kind, terms }) {
  return rows.filter((row) => hasStatus(row, status) && (!kind || kindsOf(row, status).includes(kind)) && hasTerms(row, terms));
}

/** `sort` is "line", "output", "drop" or the place of a score, after a minus if the highest come first. */
function sorted(rows, { sort, terms }) {
  const column = sort.replace("-", "");
  const ascending = {
    line: (a, b) => a.line - b.line,
    output: (a, b) => (a.output ?? "").localeCompare(b.output ?? ""),
    drop: (a, b) => a.drop - b.drop,
  }[column] ?? ((a, b) => a.scores[column] - b.scores[column]);
  const direction = sort.startsWith("-") ? -1 : 1;
  return rows.sort((a, b) => isNamedBy(terms, b) - isNamedBy(terms, a) || direction * ascending(a, b));
}
