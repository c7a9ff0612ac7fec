// What `metewand report` put in the page, with a curve and a look for each contestant.

import { look } from "palette";

export const report = JSON.parse(document.getElementById("data").textContent);

const contestants = report.groups.flatMap((group) => group.implementations);

// In the order of their names, so that a look does not change with the ranking.
export const byLabel = (a, b) => collator.compare(a.label.replace(/(?<=\d)\.\d+/g, padded), b.label.replace(/(?<=\d)\.\d+/g, padded));
const collator = new Intl.Collator("en", { numeric: true });
const padded = (decimals) => decimals.padEnd(18, "0");

const everyone = d3.rollup([...contestants, ...report.profiles.flatMap((profile) => profile.lines)], (same) => same, ({ label }) => label);
[...everyone.values()].sort(([a], [b]) => byLabel(a, b)).forEach((same, position) => {
  for (const one of same) one.look = look(position);
});

contestants.forEach((contestant, position) => {
  contestant.curve = report.curves[position]?.map(([time, hasDiverged, metrics]) => ({ time, hasDiverged, metrics }));
});
