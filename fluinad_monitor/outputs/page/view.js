// The table of sentences. The address holds every choice, so a view can be reloaded, left and sent.
const PAGE_SIZE = 25;
const FILTERS = ["run", "set", "point", "baseline", "rate", "status", "kind", "search"];
const FORGOTTEN = { run: ["set", "point", "baseline", "sort"], set: ["point", "baseline"] };
const NOTHING = "none";

const choices = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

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
  // What was forgotten, or broken, shows against the first; progress shows against the last.
  const usual = set.isRun && !set.devSet ? point - 1 : 0;
  const against = valid("baseline", [NOTHING, ...set.points.keys()]) ?? (usual < 0 || usual === point ? NOTHING : usual);
  const baseline = against === NOTHING || against === point ? null : against;
  // Forgotten output stops being fluent, and a good model's errors are not FI either.
  const has = (label) => versions(set, set.focus).some(({ labels }) => labels.includes(label));
  const isCritical = (set.devSet || !set.isRun || !has(set.rate)) && set.rate === "fi" && has("critical");
  const search = chosen.get("search") ?? "";
  const terms = search.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  const columns = ["line", "output", ...set.scores.keys()];
  return {
    runs, run, own, set, point, against, baseline, search, terms,
    rate: valid("rate", options("rate")) ?? (isCritical ? "critical" : set.rate),
    status: valid("status", options("status")) ?? (terms.length ? "all" : set.devSet && baseline !== null ? "new" : "flagged"),
    kind: valid("kind", options("kind")) ?? "",
    sort: valid("sort", columns.flatMap((column) => [`${column}`, `-${column}`])) ?? "-0",
    page: Math.max(0, Math.trunc(chosen.get("page")) || 0),
    open: set.segments.findIndex(([line]) => String(line) === chosen.get("line")),
  };
}

/** A value of null forgets a choice. */
function choose(changes, { replace = false } = {}) {
  const chosen = choices();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) chosen.delete(name);
    else chosen.set(name, value);
  }
  history[replace ? "replaceState" : "pushState"](null, "", `#${chosen}`);
  show();
}

function showFilters(view) {
  const fill = (id, entries) => byId(id).replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
  fill("run", [...view.runs.entries()]);
  fill("set", view.own.map(({ devSet }) => [devSet, devSet || "validation set"]));
  fill("point", [...view.set.points.entries()]);
  fill("baseline", [[NOTHING, "nothing"], ...view.set.points.entries()]);
  byId("set").parentNode.hidden = view.own.length === 1;
  const values = { ...view, set: view.set.devSet, baseline: view.against };
  for (const id of FILTERS.filter((one) => byId(one).value !== String(values[one]))) byId(id).value = values[id];
  const scale = ({ title, meaning }) => element("div", [element("dt", title), element("dd", meaning)]);
  byId("scales").replaceChildren(...view.set.scores.map(scale));
}

function showChange({ set, point, baseline }, rows) {
  const name = (place) => element("bdi", `${set.isRun ? "checkpoint " : ""}${set.points[place]}`);
  const subject = set.isRun ? [element("bdi", set.run), ": ", name(point)] : [name(point)];
  if (baseline === null) return byId("change").replaceChildren(...subject, ".");
  const [fixed, broken] = ["fixed", "new"].map((change) => rows.filter((row) => row.change === change).length);
  const chance = pValue(fixed, broken);
  const word = chance >= 0.05 ? "no real difference" : fixed > broken ? "better" : "worse";
  const test = chance < 0.001 ? "p < 0.001" : `p = ${Number(chance.toPrecision(2))}`;
  const counts = `: ${fixed} fixed, ${broken} broken (${test}).`;
  byId("change").replaceChildren(verdict(word), " ", ...subject, " against ", name(baseline), counts);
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
  const named = view.terms.includes(line) ? element("mark", line) : line;
  const properties = { id: `line-${line}`, ariaLabel: `History of line ${line}`, onclick: () => choose({ line }) };
  return element("tr", [
    element("td", element("button", named, properties), { className: "number" }),
    element("td", texts(row, view.terms), { className: "main" }),
    stateCell(row),
    ...scoreCells(view.set, row),
  ]);
}

function showTable(view) {
  const everything = compared(view);
  const rows = sorted(everything.filter((row) => matches(row, view)), view);
  const page = Math.min(view.page, Math.max(0, Math.ceil(rows.length / PAGE_SIZE) - 1));
  const first = page * PAGE_SIZE;
  const visible = rows.slice(first, first + PAGE_SIZE);
  showChange(view, everything);
  byId("segments").tHead.replaceChildren(element("tr", [
    header(view, "line", "line", "number"),
    header(view, "output", "output"),
    element("th", "state"),
    ...view.set.scores.map(({ title }, place) => header(view, place, title, "number")),
  ]));
  byId("segments").tBodies[0].replaceChildren(...visible.map((row) => tableRow(view, row)));
  byId("count").textContent = rows.length
    ? `${first + 1} to ${first + visible.length} of ${rows.length}. A line number opens its history.`
    : `No sentence matches.${view.status === "all" ? "" : " Show “all sentences” to look further."}`;
  const turn = (by) => () => choose({ page: page + by });
  Object.assign(byId("previous"), { disabled: page === 0, onclick: turn(-1) });
  Object.assign(byId("next"), { disabled: first + PAGE_SIZE >= rows.length, onclick: turn(1) });
}

let drawn;

/** Opening a sentence leaves the table alone, so that its scroll position and focus stay. */
function show() {
  const view = currentView();
  const others = choices();
  others.delete("line");
  if (drawn !== String(others)) {
    drawn = String(others);
    const focused = document.activeElement.id;
    showFilters(view);
    showTable(view);
    byId(focused)?.focus({ preventScroll: true });
  }
  if (view.open >= 0) showHistory(view.set, view.open);
  else byId("history").close();
}

function start() {
  for (const id of FILTERS) {
    byId(id).oninput = () => {
      const forgotten = Object.fromEntries([...(FORGOTTEN[id] ?? []), "page"].map((name) => [name, null]));
      const isTyping = id === "search" && choices().has(id);
      choose({ ...forgotten, [id]: byId(id).value }, { replace: isTyping });
    };
  }
  byId("history").onclose = () => {
    const line = choices().get("line");
    if (line === null || byId("history").open) return;
    choose({ line: null });
    byId(`line-${line}`)?.focus({ preventScroll: true });
  };
  // Following a link to a section would take the choices out of the address.
  for (const link of document.querySelectorAll("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      Object.assign(byId(link.hash.slice(1)), { tabIndex: -1 }).focus({ preventScroll: true });
      byId(link.hash.slice(1)).scrollIntoView();
    };
  }
  addEventListener("popstate", show);
  document.querySelectorAll(".worst").forEach(showWorst);
  show();
  if (String(choices())) byId("sentences").scrollIntoView();
}

if (sets.length) start();
else byId("count").textContent = "The segment files have been deleted, so there are no sentences to show.";
