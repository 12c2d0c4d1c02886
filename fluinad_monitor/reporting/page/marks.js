// Marking stretches of a sentence. Users' text only ever becomes text nodes.
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
const LETTER = "[\\p{sc=Latn}\\p{sc=Cyrl}\\p{sc=Grek}]";
const DIGIT = "\\p{N}";
const MARKS = /[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]/g;

const wordsOf = (text) => [...WORDS.segment(text)].filter(({ segment }) => segment.trim());

function element(tag, children = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[children].flat());
  return node;
}

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** Where a pattern matches, as spans that `wrap` makes an element for. */
function spans(text, pattern, wrap) {
  const matches = [...(text ?? "").matchAll(new RegExp(pattern, "giu"))];
  return matches.map(({ index, 0: found }) => ({ start: index, end: index + found.length, wrap }));
}

/** Text as search reads it: without case, accents, vowel marks or tatweel, and with one form of alef, apostrophe and space. */
function folded(text) {
  const caseless = text.normalize("NFKD").toLowerCase().toUpperCase().toLowerCase(); // Upper case makes SS of ß.
  return caseless.replace(MARKS, "").replace(/[ٱٲٳ]/g, "ا").replaceAll("ς", "σ").replaceAll("’", "'").replace(/\s+/g, " ");
}

function searchSpans(text, terms) {
  if (!text || !terms.length) return [];
  // Where in the text each letter of its folded form comes from. A mark goes with the letter before.
  const signs = [...text.matchAll(/./gsu)].map(({ 0: sign, index }) => [folded(sign), index]);
  const places = [...signs.flatMap(([sign, index]) => Array(sign.length).fill(index)), text.length];
  const found = terms.flatMap((term) => spans(signs.map(([sign]) => sign).join(""), escaped(term.text), () => element("mark")));
  return found.map(({ start, end, wrap }) => ({ start: places[start], end: places[end], wrap }));
}

/** Each pair of words that has been there before. */
function loopSpans(text) {
  const words = wordsOf(text ?? "");
  const [seen, repeated] = [new Set(), new Set()];
  words.slice(1).forEach((word, place) => {
    const pair = `${words[place].segment} ${word.segment}`.toLowerCase();
    if (seen.has(pair)) repeated.add(words[place]).add(word);
    seen.add(pair);
  });
  return runsOf(words, repeated, "mark", { className: "finding" });
}

/** What would make this sign part of a longer word. In scripts without spaces, nothing does. */
const continuation = (sign) => [LETTER, DIGIT].find((kind) => new RegExp(kind, "u").test(sign)) ?? "[]";

/** A finding's words are normalised, so their case, spaces and apostrophes may differ here. */
function findingSpans(text, words) {
  return words.filter(Boolean).flatMap((word) => {
    const loose = [...word.replaceAll(" ", "")].map((sign) => (sign === "'" ? "['’]" : escaped(sign)));
    const [first, last] = [word.at(0), word.at(-1)].map(continuation);
    const pattern = `(?<!${first})${loose.join("\\s?")}(?!${last})`;
    return spans(text, pattern, () => element("mark", [], { className: "finding" }));
  });
}

/** The words of each text that are outside their longest common subsequence. */
function changedSpans(before, after) {
  if (before === null || after === null || before === after) return [[], []];
  const [old, now] = [before, after].map(wordsOf);
  const same = (i, j) => old[i].segment === now[j].segment;
  const longest = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      longest[i][j] = same(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const [gone, added] = [new Set(old), new Set(now)];
  for (let i = 0, j = 0; i < old.length && j < now.length; ) {
    if (same(i, j)) {
      gone.delete(old[i++]);
      added.delete(now[j++]);
    } else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return [runsOf(old, gone, "del"), runsOf(now, added, "ins")];
}

function runsOf(words, chosen, tag, properties = {}) {
  const runs = [];
  words.forEach((word, place) => {
    if (!chosen.has(word)) return;
    if (!chosen.has(words[place - 1])) runs.push({ start: word.index, wrap: () => element(tag, [], properties) });
    runs.at(-1).end = word.index + word.segment.length;
  });
  return runs;
}

/** The text as nodes. Spans may overlap, and the first is the innermost. */
function marked(text, allSpans) {
  const cuts = [...new Set([0, text.length, ...allSpans.flatMap(({ start, end }) => [start, end])])];
  cuts.sort((a, b) => a - b);
  return cuts.slice(1).map((end, place) => {
    let node = text.slice(cuts[place], end);
    for (const span of allSpans.filter((one) => one.start <= cuts[place] && end <= one.end)) {
      const wrapper = span.wrap();
      wrapper.append(node);
      node = wrapper;
    }
    return node;
  });
}
