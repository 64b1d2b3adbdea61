// Ranks the pages that have every word of the search, and says what matched.
// The search is kept in the address as `?q=words`, so that Back, a reload and a shared link all show the same.

/** @typedef {[label: string, weight: number, arePaths: boolean, texts: string[]]} Terms */
/** @typedef {{name: string, href: string, kind: string, summary: string, terms: Terms[]}} Page */
/** @typedef {{label: string, text: string, at: number, length: number, score: number}} Match */
/** @typedef {{page: Page, score: number, matches: Match[]}} Result */

const RESULTS_AT_A_TIME = 50;
const MATCHES_FOR_A_WORD = 3;
/** How many characters of a long text are shown on each side of a match. */
const CONTEXT = 50;
const LETTER = /[\p{L}\p{N}]/u;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const box = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {Page[]} */
const pages = JSON.parse(byId("documents").textContent ?? "[]");
let shown = RESULTS_AT_A_TIME;

/**
 * The best place of a word in a text: all of it, a whole word, the start of one, or anywhere.
 * @param {string} text
 * @param {string} word
 * @returns {{at: number, quality: number}}
 */
function locate(text, word) {
  const lower = text.toLowerCase();
  if (lower === word) return { at: 0, quality: 8 };
  /** @type {(at: number) => boolean} */
  const isBoundary = (at) =>
    !LETTER.test(text.charAt(at - 1)) ||
    !LETTER.test(text.charAt(at)) ||
    (text[at] !== lower[at] && text[at - 1] === lower[at - 1]);
  let best = { at: -1, quality: 0 };
  for (let at = lower.indexOf(word); at >= 0; at = lower.indexOf(word, at + 1)) {
    const quality = isBoundary(at) ? (isBoundary(at + word.length) ? 5 : 3) : 1;
    if (quality > best.quality) best = { at, quality };
  }
  return best;
}

/**
 * @param {Page} page
 * @param {string} word
 * @returns {Match[]} The best first.
 */
function matchesOf(page, word) {
  const found = [];
  for (const [label, weight, arePaths, texts] of page.terms) {
    if (arePaths && !word.includes(".")) continue;
    for (const text of texts) {
      const { at, quality } = locate(text, word);
      if (quality > 0) found.push({ label, text, at, length: word.length, score: weight * quality });
    }
  }
  return found.sort((a, b) => b.score - a.score);
}

/**
 * @param {string[]} words
 * @returns {Result[]}
 */
function ranked(words) {
  const results = [];
  for (const page of pages) {
    const found = words.map((word) => matchesOf(page, word));
    if (found.some((matches) => matches.length === 0)) continue;
    const score = found.reduce((sum, matches) => sum + matches[0].score, 0);
    results.push({ page, score, matches: found.flatMap(telling) });
  }
  return results.sort((a, b) => b.score - a.score);
}

/**
 * Leaves out a match that only spells a better one another way, as `order@1` does `order`.
 * @param {Match[]} matches
 * @returns {Match[]}
 */
function telling(matches) {
  /** @type {Match[]} */
  const kept = [];
  for (const match of matches) {
    const isName = ["Name", "Table", "Column"].includes(match.label);
    if (!isName || kept.every((other) => other.label !== match.label)) kept.push(match);
    if (kept.length === MATCHES_FOR_A_WORD) break;
  }
  return kept;
}

/**
 * Strings become text, never markup.
 * @param {string} tag
 * @param {Record<string, string>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {Match} match
 * @returns {HTMLElement}
 */
function explanation({ label, text, at, length }) {
  const [start, end] = [Math.max(0, at - CONTEXT), at + length + CONTEXT];
  return element(
    "p",
    { className: "match" },
    element("span", { className: "quiet" }, `${label}: `),
    (start > 0 ? "…" : "") + text.slice(start, at),
    element("mark", {}, text.slice(at, at + length)),
    text.slice(at + length, end) + (end < text.length ? "…" : ""),
  );
}

/**
 * @param {Result} result
 * @returns {HTMLElement}
 */
function card({ page, matches }) {
  const link = element("a", { href: page.href }, page.name);
  return element(
    "li",
    {},
    element("h3", {}, link, " ", element("span", { className: "badge" }, page.kind)),
    element("p", { className: "prose" }, page.summary),
    ...matches.map(explanation),
  );
}

/** @returns {void} */
function show() {
  // Quotes are dropped, as a name may be pasted from SQL.
  const words = [...new Set(box.value.toLowerCase().replace(/["`]/g, "").split(/\s+/).filter(Boolean))];
  const results = words.length > 0 ? ranked(words) : [];
  const count = ["Nothing matches.", "1 result"][results.length] ?? `${results.length} results`;
  byId("status").textContent = words.length > 0 ? count : "";
  byId("results").replaceChildren(...results.slice(0, shown).map(card));
  byId("more").hidden = results.length <= shown;
  byId("browse").hidden = words.length > 0;
}

/** @returns {void} */
function remember() {
  const query = box.value === "" ? "" : `?${new URLSearchParams({ q: box.value })}`;
  history.replaceState({ shown }, "", location.pathname + query);
}

/** @returns {void} */
function restore() {
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  shown = history.state?.shown ?? RESULTS_AT_A_TIME;
  show();
}

box.addEventListener("input", () => {
  shown = RESULTS_AT_A_TIME;
  show();
  remember();
});
box.form?.addEventListener("submit", (event) => {
  // The results are there already. On a phone this puts the keyboard away.
  event.preventDefault();
  box.blur();
});
byId("more").addEventListener("click", () => {
  shown += RESULTS_AT_A_TIME;
  show();
  remember();
});
// A page that comes back from the browser's cache runs no script again, and may have had its box cleared.
addEventListener("pageshow", (event) => event.persisted && restore());
addEventListener("popstate", restore);
restore();
