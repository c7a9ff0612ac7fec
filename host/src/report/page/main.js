// Draws the view that the address names, and again whenever the reader changes something.

import { Controls } from "controls";
import { html, notes } from "dom";
import { report } from "data";
import { count } from "words";
import curves from "views/curves";
import failures from "views/failures";
import profiles from "views/profiles";
import provenance from "views/provenance";
import scaling from "views/scaling";
import summary from "views/summary";
import times from "views/times";
import tradeoff from "views/tradeoff";

const views = Object.entries({ summary, times, curves, scaling, tradeoff, profiles, failures, provenance })
  .filter(([, view]) => view.applies ?? true);
const [header, nav, form, main] = ["header", "nav", "form", "main"].map((tag) => document.querySelector(tag));

function draw() {
  const [current, view] = views.find(([name]) => `#${name}` === location.hash) ?? views[0];
  const { id, selectionStart, selectionEnd } = document.activeElement;
  const controls = new Controls(draw);
  main.replaceChildren(html("div", { id: `${current}-view` }, view.draw(controls)));
  form.replaceChildren(...controls.menus, ...controls.filters);
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
  // The control in use has been replaced, and the keyboard must not lose its place.
  const focused = document.getElementById(id);
  focused?.focus();
  if (selectionStart != null) focused?.setSelectionRange(selectionStart, selectionEnd);
}

document.title = `${report.benchmark} – benchmark report`;
header.append(
  html("h1", {}, report.benchmark),
  html("p", {}, `${count(report.attempts, "attempt")}: ${report.outcomes.join(", ") || "none finished"} · ${report.provenance.machines.join("; ")}`),
  notes(report.caveats) || "",
);
nav.append(...views.map(([name, view]) => html("a", { href: `#${name}` }, view.title)));
form.onsubmit = (event) => event.preventDefault();
addEventListener("hashchange", draw);

// A phone resizes the window as it scrolls, and a redraw would close what the reader has opened.
let width = innerWidth;
addEventListener("resize", () => {
  if (width !== innerWidth && main.querySelector("figure")) draw();
  width = innerWidth;
});
draw();
