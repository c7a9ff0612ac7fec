// The choice of one dataset and problem, and of the contestants in it, which several views start from.

import { nothing } from "dom";
import { isDrawable } from "quantities";
import { list } from "words";

export function chooseComparison(controls, groups) {
  const group = controls.choose("Comparison", groups);
  return { group, shown: () => group.implementations.filter(controls.filter(group.implementations)) };
}

export const nothingToDraw = () => nothing("None of the chosen implementations has a value to draw here.");

/** A sentence that ends with the names of `contestants`, if there are any. */
export const naming = (opening, contestants) =>
  contestants.length > 0 && `${opening}: ${list([...new Set(contestants.map(({ label }) => label))])}.`;

export const described = ({ label, format }, { median }) => `${label} ${format(median)}`;

/** The ends of an estimate's interval, or none if it has no interval that can be drawn. */
export const ends = ({ interval }) => ([interval?.low, interval?.high].every(isDrawable) ? [interval.low, interval.high] : []);

/** Says what the marks and bars of these estimates stand for. */
export function explained(estimates) {
  const levels = estimates.filter((estimate) => ends(estimate).length > 0).map(({ interval }) => Math.round(interval.level * 1000) / 10);
  const range = [...new Set(d3.extent(levels))].join("% to ");
  return levels.length > 0 ? `Medians, with ${range}% confidence intervals as bars.` : "Medians.";
}
