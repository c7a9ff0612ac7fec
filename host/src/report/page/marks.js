// Marks that several views draw alike.

import { number } from "words";

/** With more lines than this, their bands and bars would hide each other. */
export const MOST_BANDS = 8;

/** Hollow for a contestant that did not solve every attempt. */
export const dots = (points, { colour, symbol }, options) =>
  Plot.dot(points, { x: "x", y: "y", r: 4, symbol, stroke: colour, strokeWidth: 1.3, fill: (point) => (point.isHollow ? "white" : colour), title: "tip", ...options });

export const line = (points, { colour, dash }, options) =>
  Plot.line(points, { x: "x", y: "y", stroke: colour, strokeWidth: 1.7, strokeDasharray: dash ?? undefined, ...options });

export const target = (value, name = "target", digits = 6) => [
  Plot.ruleY([value], { stroke: "#57606a", strokeDasharray: "4 4" }),
  Plot.text([`${name} ${number(value, digits)}`], { y: value, frameAnchor: "left", dx: 6, dy: -13, fill: "#57606a", stroke: "white" }),
];
