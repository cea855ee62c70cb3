// Shows each sentence's candidates, and which of their words made it into the result.

import { element } from "./dom.js";

const MOST_SENTENCES = 12;
const TOKEN = /\s*(?:[\p{L}\p{M}\p{N}]+|\S)/gu;

const tokens = (text) => text.match(TOKEN) ?? [];

/** For each token of `draft` in their longest common subsequence, its place in `result`. */
function align(draft, result) {
  const same = (i, j) => draft[i].trim() === result[j].trim();
  const common = Array.from({ length: draft.length + 1 }, () => new Uint16Array(result.length + 1));
  for (let i = draft.length - 1; i >= 0; i--) {
    for (let j = result.length - 1; j >= 0; j--) {
      const skipped = Math.max(common[i + 1][j], common[i][j + 1]);
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : skipped;
    }
  }
  const places = new Map();
  for (let i = 0, j = 0; i < draft.length && j < result.length; ) {
    if (same(i, j)) places.set(i++, j++);
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return places;
}

/** A row in which neighbouring tokens with the same tag share one element. */
function row(label, words, tagOf, className = "") {
  const text = element("dd", { dir: "auto", className });
  words.forEach((word, index) => {
    const tag = tagOf(index);
    if (!tag) text.append(word);
    else if (text.lastChild?.localName === tag) text.lastChild.append(word);
    else text.append(word.match(/^\s*/)[0], element(tag, {}, word.trimStart()));
  });
  return [element("dt", { className }, label), text];
}

function sentence({ text, candidates }) {
  const result = tokens(text);
  const drafts = [...new Set(candidates)].map(tokens);
  const alignments = drafts.map((draft) => align(draft, result));
  const votes = result.map(() => 0);
  for (const places of alignments) for (const place of places.values()) votes[place]++;

  const tagInResult = (place) => {
    if (votes[place] === drafts.length) return "";
    return votes[place] ? "mark" : "ins";
  };
  const rows = drafts.flatMap((draft, n) => {
    const places = alignments[n];
    return row(`Candidate ${n + 1}`, draft, (i) => (places.has(i) ? tagInResult(places.get(i)) : "del"));
  });
  const last = row("Result", result, tagInResult, "result");
  if (!drafts.length) last[1].append(element("small", {}, "No rival candidates"));
  return element("dl", {}, ...rows, ...last);
}

/** Show the sentences of a reply, or the hint if there is none. */
export function showSoup(turn) {
  const all = turn?.sentences ?? [];
  const shown = all.slice(0, MOST_SENTENCES).map(sentence);
  if (all.length > shown.length) {
    shown.push(element("small", {}, `and ${all.length - shown.length} more sentences`));
  }
  const list = document.getElementById("sentences");
  list.lang = turn?.target ?? "";
  list.replaceChildren(...shown);
}
