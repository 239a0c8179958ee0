// Send the page's two forms to the API, and show the answers.
// Everything goes in as textContent, so that a sentence stays text.

import { WORDING } from "./wording.js";

const byId = (id) => document.getElementById(id);
const wanted = new URLSearchParams(location.search).get("lang") ?? navigator.language;
const language = wanted.startsWith("ko") ? "ko" : "en";
const say = WORDING[language];

function translate(root) {
  for (const node of root.querySelectorAll("[data-text]")) {
    node.textContent = say[node.dataset.text];
  }
  for (const attribute of ["placeholder", "aria-label"]) {
    for (const node of root.querySelectorAll(`[data-${attribute}]`)) {
      node.setAttribute(attribute, say[node.getAttribute(`data-${attribute}`)]);
    }
  }
}

function element(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

function fillChips(list, texts) {
  list.replaceChildren(...texts.map((text) => element("li", text)));
}

function explanation({ parts, method, unread }) {
  if (unread.length) return say.unread(unread.map((side) => side.toUpperCase()));
  const names = Object.keys(parts);
  if (names.length === 1) return say.methods[names[0]] ?? method;
  return names.map((name) => `${say.parts[name] ?? name} ${parts[name].toFixed(2)}`).join(" + ");
}

function card(result) {
  const section = byId("result").content.cloneNode(true);
  const find = (selector) => section.querySelector(selector);
  translate(section);
  find("h2").textContent = result.model;
  find(".score").textContent = result.score.toFixed(2);
  find("meter").value = result.score;
  find(".method").textContent = explanation(result);
  const pairs = result.matched.map(({ a, b }) => (a === b ? a : `${a} ≈ ${b}`));
  fillChips(find(".matched"), pairs.length ? pairs : [say.none]);
  for (const [word, near] of Object.entries(result.nearest)) {
    const neighbours = near.map(({ text }) => text).join(", ");
    find("dl").append(element("dt", word), element("dd", neighbours));
  }
  return section;
}

function showComparison(answer) {
  for (const side of ["a", "b"]) {
    fillChips(byId(`morphemes-${side}`), answer[side]?.morphemes ?? []);
  }
  byId("results").replaceChildren(...(answer.models ?? []).map(card));
}

function matchItem(match) {
  const item = byId("match").content.cloneNode(true);
  const copies = match.count > 1 ? say.copies(match.count) : "";
  const origin = [match.author, match.date, match.file, copies].filter(Boolean);
  item.querySelector("strong").textContent = match.score.toFixed(2);
  item.querySelector(".text").textContent = match.text;
  item.querySelector(".origin").textContent = origin.join(" · ");
  return item;
}

function searchNote({ matches, reread_as: rereadings }) {
  if (!matches) return "";
  if (!matches.length) return say.nothingFound;
  return rereadings.length ? say.rereadAs(rereadings.join(", ")) : "";
}

function showMatches(answer) {
  byId("search-note").textContent = searchNote(answer);
  byId("matches").replaceChildren(...(answer.matches ?? []).map(matchItem));
}

async function ask(path, options) {
  try {
    const response = await fetch(path, options);
    const answer = await response.json();
    return response.ok ? answer : { error: say.errorsByStatus[response.status] ?? answer.error };
  } catch {
    return { error: say.notAnswering };
  }
}

// A form's id is also its path in the API.
function connect(form, readFields, showAnswer) {
  let latestRequest = 0; // a slow answer to an earlier one is ignored
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const request = ++latestRequest;
    const body = JSON.stringify(readFields());
    const answer = await ask(`api/${form.id}`, { method: "POST", body });
    if (request !== latestRequest) return;
    form.querySelector(".problem").textContent = answer.error ?? "";
    showAnswer(answer);
  });
}

async function offerSearch() {
  const { names, texts } = await ask("api/files");
  if (texts) {
    byId("files").textContent = say.files(names.join(", "), texts.toLocaleString(language));
    byId("searching").hidden = false;
  }
  if (document.activeElement === document.body) byId(texts ? "query" : "a").focus();
}

document.documentElement.lang = language;
translate(document);
connect(byId("search"), () => ({ text: byId("query").value }), showMatches);
connect(byId("compare"), () => ({ a: byId("a").value, b: byId("b").value }), showComparison);
byId("compare").addEventListener("keydown", (event) => {
  // Enter also ends the composing of a Korean syllable.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    byId("compare").requestSubmit();
  }
});
offerSearch();
