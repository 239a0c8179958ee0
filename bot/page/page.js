// Send the two sentences to /api/compare, and show a card for each model.
"use strict";

const byId = (id) => document.getElementById(id);
let latestRequest = 0; // a slow answer to an earlier one is ignored

// Everything goes in as textContent, so that a sentence stays text.
function element(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

function fillChips(list, texts) {
  list.replaceChildren(...texts.map((text) => element("li", text)));
}

function explanation({ parts, method, unread }) {
  if (unread.length) {
    const sides = unread.map((side) => side.toUpperCase());
    return `It knows no word of ${sides.join(" or ")}.`;
  }
  const shares = Object.entries(parts).map(([part, share]) => `${part} ${share.toFixed(2)}`);
  return shares.length > 1 ? shares.join(" + ") : method;
}

function card(result) {
  const section = byId("result").content.cloneNode(true);
  const find = (selector) => section.querySelector(selector);
  find("h2").textContent = result.model;
  find(".score").textContent = result.score.toFixed(2);
  find("meter").value = result.score;
  find(".method").textContent = explanation(result);
  const pairs = result.matched.map(({ a, b }) => (a === b ? a : `${a} ≈ ${b}`));
  fillChips(find(".matched"), pairs.length ? pairs : ["none"]);
  for (const [word, near] of Object.entries(result.nearest)) {
    const neighbours = near.map(({ text }) => text).join(", ");
    find("dl").append(element("dt", word), element("dd", neighbours));
  }
  return section;
}

async function ask() {
  const body = JSON.stringify({ a: byId("a").value, b: byId("b").value });
  try {
    return await (await fetch("api/compare", { method: "POST", body })).json();
  } catch {
    return { error: "s2v serve isn't answering. Is it still running?" };
  }
}

document.forms[0].addEventListener("submit", async (event) => {
  event.preventDefault();
  const request = ++latestRequest;
  const answer = await ask();
  if (request !== latestRequest) return;
  byId("problem").textContent = answer.error ?? "";
  for (const side of ["a", "b"]) {
    fillChips(byId(`morphemes-${side}`), answer[side]?.morphemes ?? []);
  }
  byId("results").replaceChildren(...(answer.models ?? []).map(card));
});

document.forms[0].addEventListener("keydown", (event) => {
  // Enter also ends the composing of a Korean syllable.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    document.forms[0].requestSubmit();
  }
});
