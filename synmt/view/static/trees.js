// Lights a node's partners, under the pointer or the keyboard's focus.
"use strict";

const nodeAt = (event) => event.target.closest?.("#trees [data-id]");
const treeNodes = () => [...document.querySelectorAll("#trees [data-id]")];

function light(event) {
  document.querySelectorAll(".lit").forEach((element) => element.classList.remove("lit"));
  const node = nodeAt(event);
  const step = event.target.closest?.("#trees [data-step], #steps [data-step]")?.dataset.step;
  const ids = new Set(node ? [node.dataset.id, ...node.dataset.partners.split(" ")] : []);
  const links = [...document.querySelectorAll("#trees [data-ends]")];
  const lit = [
    ...treeNodes().filter(({ dataset }) => (node ? ids.has(dataset.id) : step && dataset.step === step)),
    ...links.filter(({ dataset }) => dataset.ends.split(" ").every((id) => ids.has(id))),
    ...document.querySelectorAll(`#steps [data-step="${step}"]`),
  ];
  lit.forEach((element) => element.classList.add("lit"));
}

// The trees are one stop for Tab; the arrows move within them.
function prepareTrees() {
  treeNodes().forEach((node, index) => node.setAttribute("tabindex", index ? -1 : 0));
}

function move(event) {
  const node = nodeAt(event);
  if (!node) return;
  const nodes = treeNodes();
  const partner = nodes.find(({ dataset }) => dataset.id === node.dataset.partners.split(" ")[0]);
  const next = {
    ArrowLeft: nodes[nodes.indexOf(node) - 1],
    ArrowRight: nodes[nodes.indexOf(node) + 1],
    ArrowUp: partner,
    ArrowDown: partner,
  }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

document.addEventListener("mouseover", light);
document.addEventListener("focusin", light);
document.addEventListener("keydown", move);
prepareTrees();
