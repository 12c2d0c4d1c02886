// The table of sentences. The address holds every choice, so a view can be reloaded, left and sent.
const PAGE_SIZE = 25;
const FILTERS = ["run", "set", "point", "baseline", "rate", "status", "kind", "search"];
const OF_ONE_RUN = ["set", "point", "baseline", "sort"];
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
  const usual = set.baselines[point];
  const against = valid("baseline", [NOTHING, ...set.points.keys()]) ?? (usual < 0 || usual === point ? NOTHING : usual);
  const baseline = against === NOTHING || against === point ? null : against;
  // Forgotten output stops being fluent, and a good model's errors are not FI either.
  const has = (label) => versions(set, set.focus).some(({ labels }) => labels.includes(label));
  const isCritical = (set.devSet || !set.isRun || !has(set.rate)) && set.rate === "fi" && has("critical");
  const search = chosen.get("search") ?? "";
  const terms = folded(search).split(/\s+/).filter(Boolean);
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
function choose(changes, { replace = false, state = null } = {}) {
  const chosen = choices();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) chosen.delete(name);
    else chosen.set(name, value);
  }
  history[replace ? "replaceState" : "pushState"](state, "", `#${chosen}`);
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

/** Only the counts. The verdict is at the top of the page, and rests on more than one rate. */
function showChange({ set, point, baseline }, rows) {
  const name = (place) => element("bdi", set.names[place]);
  const subject = set.isRun ? [element("bdi", set.run), ": ", name(point)] : [name(point)];
  if (baseline === null) return byId("change").replaceChildren(...subject, ".");
  // As in the verdict, a sentence that comes several times counts once.
  const distinct = (change) => new Set(rows.filter((row) => row.change === change).map((row) => row.source || row.reference));
  const [fixed, broken] = ["fixed", "new"].map((change) => distinct(change).size);
  const counts = `: ${fixed} fixed, ${broken} broken.`;
  byId("change").replaceChildren(...subject, " against ", name(baseline), counts);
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
  const properties = { id: `line-${line}`, ariaLabel: `History of line ${line}`, onclick: () => choose({ line }, { state: "opened" }) };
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
  if (drawn !== String(others)) {
    drawn = String(others);
    const focused = document.activeElement.id;
    showFilters(view);
    showTable(view);
    byId(focused)?.focus({ preventScroll: true });
  }
  if (view.open >= 0) showHistory(view);
  else if (opened) {
    byId("history").close();
    (byId(`line-${opened}`) ?? byId("search")).focus({ preventScroll: true });
  }
  opened = view.open >= 0 && choices().get("line");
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
