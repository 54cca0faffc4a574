// Shows results as the user types. Without this script, the forms and links still work.
"use strict";

const PAUSE = 60; // Milliseconds without a keystroke.
const form = document.querySelector("form");
let timer;
let latest = 0;

async function refresh() {
  const fields = [...new FormData(form)].filter(([, value]) => value);
  const url = `${form.action}?${new URLSearchParams(fields)}`;
  const request = ++latest;
  const html = await fetch(url).then((response) => response.text(), () => "");
  if (request !== latest) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  const results = page.querySelector("main");
  if (!results) {
    document.querySelector("main").textContent = "The explorer did not answer. See its terminal.";
    return;
  }
  document.querySelector("main").replaceWith(results);
  document.title = page.title;
  history.replaceState(null, "", url);
  prepareTrees();
}

function openRule(event) {
  const step = nodeAt(event)?.dataset.step;
  document.querySelector(`#steps [data-step="${step}"] a`)?.click();
}

form?.addEventListener("input", (event) => {
  clearTimeout(timer);
  if (!event.isComposing) timer = setTimeout(refresh, PAUSE);
});
form?.addEventListener("compositionend", refresh);
document.addEventListener("click", openRule);
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") openRule(event);
  if (event.key === "/" && form && !event.target.closest("input")) {
    event.preventDefault();
    form.elements[0].select();
  }
});
