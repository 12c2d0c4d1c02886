// The sentences that travel in the page, and which of them a view asks for.
const byId = (id) => document.getElementById(id);

async function unpack() {
  const packed = atob(byId("payload").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** One for each dev set of each run. */
const sets = await unpack();

function translation(line, source, reference, output, [labels, kind, scores, found]) {
  const findings = found.map(([name, words, written, expected]) => ({ name, words, written, expected }));
  return { line, source, reference, output, labels, kind, scores, findings };
}

/** One segment at one checkpoint. */
function version(set, index, point) {
  const [line, source, reference, texts] = set.segments[index];
  const pick = set.picks[index][point];
  return { index, ...translation(line, source, reference, texts[pick], set.facts[index][pick]) };
}

const versions = (set, point) => set.segments.map((_, index) => version(set, index, point));

const isSound = ({ labels }) => !["fi", "critical", "inadequate"].some((label) => labels.includes(label));

/** An error that gives way to another kind of error is neither fixed nor new. */
function changeOf(before, now, wasFlagged, isFlagged) {
  if (!wasFlagged && !isFlagged) return undefined;
  if (isSound(now)) return "fixed";
  return isSound(before) ? "new" : "persistent";
}

/** Each segment, with what it was `before` and how its flag has changed, if there is a baseline. */
function compared({ set, point, baseline, rate }) {
  return versions(set, point).map((row) => {
    const flagged = row.labels.includes(rate);
    if (baseline === null) return { ...row, flagged };
    const before = version(set, row.index, baseline);
    const was = before.labels.includes(rate);
    return { ...row, flagged, before, change: changeOf(before, row, was, flagged) };
  });
}

function matches(row, { status, kind, terms }) {
  if (status === "flagged" ? !row.flagged : status !== "all" && row.change !== status) return false;
  const faulty = row.change === "fixed" ? row.before : row;
  if (kind && faulty.kind !== kind && !faulty.findings.some(({ name }) => name === kind)) return false;
  if (!terms.length) return true;
  const text = folded([row.source, row.reference, row.output, row.before?.output].join("\n"));
  return terms.every((term) => term === String(row.line) || text.includes(term));
}

/** `sort` is "line", "output" or the place of a score, after a minus if the highest come first. */
function sorted(rows, { sort, terms }) {
  const column = sort.replace("-", "");
  const ascending = {
    line: (a, b) => a.line - b.line,
    output: (a, b) => (a.output ?? "").localeCompare(b.output ?? ""),
  }[column] ?? ((a, b) => a.scores[column] - b.scores[column]);
  const isNamed = (row) => terms.includes(String(row.line));
  return rows.sort((a, b) => isNamed(b) - isNamed(a) || (sort.startsWith("-") ? -1 : 1) * ascending(a, b));
}
