// The table of sentences. The address holds every choice, so a view can be reloaded, left and sent.
const PAGE_SIZE = 25;
const FILTERS = ["run", "set", "point", "baseline", "rate", "status", "kind", "search"];
const OF_ONE_RUN = ["set", "point", "baseline", "sort", "kind"];
const NOTHING = "none";

/** The choices in the address. A plain `#figures` names a section. */
const choices = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : location.hash.replace("#", "section="));

/** What to list if the reader has not said. A search or a kind is sought in every sentence. */
function usualStatus({ set, baseline, kind, terms }) {
  if (terms.length || kind) return "all";
  if (!set.devSet || baseline === null) return "flagged";
  return set.bleu ? "fell" : "new";
}

/** What the reader chose, and a default for all else. The address may hold anything. */
function currentView() {
  const chosen = choices();
  const valid = (name, values) => values.find((value) => String(value) === chosen.get(name));
  const options = (id) => [...byId(id).options].map(({ value }) => value);
  const runs = [...new Set(sets.map(({ run }) => run))];
  const run = valid("run", [...runs.keys()]) ?? runs.length - 1;
  const own = sets.filter((set) => set.run === runs[run]);
  const set = own.find(({ devSet }) => devSet === chosen.get("set")) ?? own[0];
  const point = valid("point", [...set.points.keys()]) ?? set.focus;
  const usual = set.baselines[point];
  const against = valid("baseline", [NOTHING, ...set.points.keys()]) ?? (usual < 0 || usual === point ? NOTHING : usual);
  const baseline = against === NOTHING || against === point ? null : against;
  const search = chosen.get("search") ?? "";
  const terms = searchTerms(search);
  const kind = valid("kind", Object.keys(set.kinds)) ?? "";
  const status = valid("status", options("status")) ?? usualStatus({ set, baseline, kind, terms });
  const columns = ["line", "output", ...set.scores.keys()];
  return {
    runs, run, own, set, point, against, baseline, search, terms, kind, status,
    rate: valid("rate", options("rate")) ?? set.rate,
    sort: valid("sort", columns.flatMap((column) => [`${column}`, `-${column}`])) ?? { fell: "-drop", rose: "drop" }[status] ?? "-0",
    page: Math.max(0, Math.trunc(chosen.get("page")) || 0),
    open: set.segments.findIndex(([line]) => String(line) === chosen.get("line")),
  };
}

/** Put choices in the address, and show the result. A value of null forgets a choice. */
function choose(changes, { replace = false, state = null } = {}) {
  const chosen = choices();
  for (const [name, value] of Object.entries({ section: null, ...changes })) {
    if (value === null) chosen.delete(name);
    else chosen.set(name, value);
  }
  history[replace ? "replaceState" : "pushState"](state, "", `#${chosen}`);
  if (sets.length) show();
}

/** Each kind of error with the number of rows that choosing it would list. */
function kindOptions(view, rows) {
  const status = choices().get("status") === view.status ? view.status : "all";
  const counts = new Map(Object.keys(view.set.kinds).map((kind) => [kind, 0]));
  for (const kind of matching(rows, { ...view, status, kind: "" }).flatMap((row) => kindsOf(row, status))) counts.set(kind, counts.get(kind) + 1);
  const option = ([kind, count]) => new Option(`${kind} (${count}): ${view.set.kinds[kind]}`, kind);
  return [new Option("any", ""), ...[...counts].sort((a, b) => b[1] - a[1]).map(option)];
}

function showFilters(view, rows) {
  const fill = (id, entries) => byId(id).replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
  fill("run", [...view.runs.entries()]);
  fill("set", view.own.map(({ devSet }) => [devSet, devSet || "the main dev set"]));
  fill("point", [...view.set.points.entries()]);
  fill("baseline", [[NOTHING, "nothing"], ...view.set.points.entries()]);
  byId("kind").replaceChildren(...kindOptions(view, rows));
  byId("set").parentNode.hidden = view.own.length === 1;
  for (const option of byId("status").querySelectorAll(".by-bleu")) option.hidden = !view.set.bleu;
  const values = { ...view, set: view.set.devSet, baseline: view.against };
  for (const id of FILTERS.filter((name) => byId(name).value !== String(values[name]))) byId(id).value = values[id];
  const scale = ({ title, meaning }) => element("div", [element("dt", title), element("dd", meaning)]);
  byId("scales").replaceChildren(...view.set.scores.map(scale));
}

/** Whose translations of which text are listed, and how they differ from the baseline's. This is no verdict. */
function showChange({ set, point, baseline }, rows) {
  const name = (place) => element("bdi", set.names[place]);
  const subject = ["Translations of ", element("bdi", set.text), " by ", name(point)];
  if (baseline === null) return byId("change").replaceChildren(...subject, ".");
  // As in the verdict, a sentence that comes several times counts once.
  const distinct = (change) => new Set(rows.filter((row) => row.change === change).map((row) => row.source || row.reference));
  const [fixed, broken] = ["fixed", "new"].map((change) => distinct(change).size);
  const sentences = [`. Flagged errors: ${fixed} fixed, ${broken} new.`];
  if (set.bleu) {
    const [fell, rose] = ["fell", "rose"].map((status) => rows.filter((row) => hasStatus(row, status)).length);
    const whole = `${set.bleu.title} ${movement(set.bleu.scores[baseline], set.bleu.scores[point])}`;
    sentences.push(` ${whole}: it is lower in ${fell} of the ${rows.length} sentences, and higher in ${rose}.`);
  }
  byId("change").replaceChildren(...subject, ", against those by ", name(baseline), ...sentences);
}

function header({ sort }, column, title, className = "") {
  const isSorted = sort.replace("-", "") === String(column);
  const descending = sort.startsWith("-");
  const next = `${(isSorted ? !descending : column === 0) ? "-" : ""}${column}`;
  const onclick = () => choose({ sort: next, page: null });
  const button = element("button", title, { type: "button", id: `sort-${column}`, onclick });
  return element("th", button, { className, ariaSort: isSorted ? (descending ? "descending" : "ascending") : null });
}

function tableRow(view, row) {
  const line = String(row.line);
  const { set, point, baseline, status, terms } = view;
  const named = isNamedBy(terms, row) ? element("mark", line) : line;
  const names = { model: set.shortNames[point], baseline: set.shortNames[baseline] };
  const notes = ["fell", "rose"].includes(status) ? [`${set.bleu.title} ${movement(row.before.bleu, row.bleu)}`] : [];
  const properties = { id: `line-${line}`, ariaLabel: `History of line ${line}`, onclick: () => choose({ line }, { state: "opened" }) };
  return element("tr", [
    element("td", element("button", named, properties), { className: "number" }),
    element("td", texts(row, names, terms), { className: "main" }),
    stateCell(row, notes),
    ...scoreCells(set, row),
  ]);
}

function showTable(view, everything) {
  const rows = sorted(matching(everything, view), view);
  const page = Math.min(view.page, Math.max(0, Math.ceil(rows.length / PAGE_SIZE) - 1));
  const first = page * PAGE_SIZE;
  const visible = rows.slice(first, first + PAGE_SIZE);
  showChange(view, everything);
  byId("segments").tHead.replaceChildren(element("tr", [
    header(view, "line", "line", "number"),
    header(view, "output", "translation"),
    element("th", "flags"),
    ...view.set.scores.map(({ title }, place) => header(view, place, title, "number")),
  ]));
  byId("segments").tBodies[0].replaceChildren(...visible.map((row) => tableRow(view, row)));
  byId("count").textContent = rows.length
    ? `Sentences ${first + 1} to ${first + visible.length} of ${rows.length}. Click a line number to see every translation of that line.`
    : `No sentence matches.${view.status === "all" ? "" : " Show “all sentences” to look further."}`;
  Object.assign(byId("download"), { disabled: !rows.length, onclick: () => downloadSheet(view, rows) });
  for (const [name, by, disabled] of [["previous", -1, page === 0], ["next", 1, first + PAGE_SIZE >= rows.length]]) {
    for (const button of document.querySelectorAll(`.pager .${name}`)) {
      Object.assign(button, { disabled, onclick: () => turnTo(page + by, button) });
    }
  }
}

/** A new page is read from its top, and a button that has gone dead hands the focus on. */
function turnTo(page, button) {
  choose({ page });
  const above = byId(button.className);
  (above.disabled ? above.parentNode.querySelector("button:enabled") : above).focus({ preventScroll: true });
  if (button !== above) above.parentNode.scrollIntoView();
}

/** A checkpoint stays chosen on another dev set, where it may have another place. */
function onOtherSet({ own, set }, devSet) {
  const other = own.find((one) => one.devSet === devSet);
  const moved = (name) => {
    const [chosen, place] = [choices().get(name), other.points.indexOf(set.points[choices().get(name)])];
    return chosen === NOTHING ? chosen : place < 0 ? null : place;
  };
  return { point: moved("point"), baseline: moved("baseline") };
}

let drawn;
let opened;

/** Opening a sentence leaves the table alone, so that its scroll position and focus stay. */
function show() {
  const view = currentView();
  const others = choices();
  others.delete("line");
  others.delete("section");
  if (drawn !== String(others)) {
    drawn = String(others);
    const focused = document.activeElement.id;
    const rows = compared(view);
    showFilters(view, rows);
    showTable(view, rows);
    byId(focused)?.focus({ preventScroll: true });
  }
  if (view.open >= 0) showHistory(view);
  else if (opened) {
    byId("history").close();
    (byId(`line-${opened}`) ?? byId("search")).focus({ preventScroll: true });
  }
  opened = view.open >= 0 && choices().get("line");
}

/** Scroll to the section in the address. Any other choice there is about the sentences. */
function showSection() {
  const section = byId(choices().get("section") ?? (String(choices()) && "sentences"));
  section?.scrollIntoView();
  return section;
}

/** A link to a section keeps the choices in the address. A link to some sentences replaces them. */
function followLink(event) {
  event.preventDefault();
  const target = event.currentTarget.hash.slice(1);
  const forgotten = [...choices().keys()].map((name) => [name, null]);
  choose(target.includes("=") ? Object.fromEntries([...forgotten, ...new URLSearchParams(target)]) : { section: target });
  Object.assign(showSection(), { tabIndex: -1 }).focus({ preventScroll: true });
}

function start() {
  for (const id of FILTERS) {
    byId(id).oninput = () => {
      const forgotten = Object.fromEntries([...(id === "run" ? OF_ONE_RUN : []), "page"].map((name) => [name, null]));
      const kept = id === "set" ? onOtherSet(currentView(), byId(id).value) : {};
      const isTyping = id === "search" && choices().has(id);
      choose({ ...forgotten, ...kept, [id]: byId(id).value }, { replace: isTyping });
    };
  }
  byId("history").onclose = () => {
    // Closing undoes the opening, so that Back does not open it again.
    if (!choices().has("line") || byId("history").open) return;
    if (history.state === "opened") history.back();
    else choose({ line: null }, { replace: true });
  };
  addEventListener("popstate", show);
  document.querySelectorAll(".worst").forEach(showWorst);
  show();
}

if (sets.length) start();
else byId("count").textContent = "The segment files have been deleted, so there are no sentences to show.";
for (const link of document.querySelectorAll("a[href^='#']")) link.onclick = followLink;
showSection();
