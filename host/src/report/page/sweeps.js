// Finds the numeric parameters that vary while everything else stays the same.

import { report } from "data";
import { look } from "palette";

const entries = report.groups.flatMap((group) =>
  group.implementations.map((contestant) => ({ ...group, ...contestant, contestant })));

/** The panels of one parameter: one for each dataset and problem, with a line for each implementation. */
function panelsOf(owner, parameter) {
  const valueOf = (entry) => entry[`${owner}_parameters`][parameter]?.number;
  const name = (entry, part) => {
    const kept = Object.entries(entry[`${part}_parameters`]).filter(([key]) => part !== owner || key !== parameter);
    return kept.length > 0 ? `${entry[part]}[${kept.map(([, { text }]) => text).join(", ")}]` : entry[part];
  };
  const having = entries.filter((entry) => typeof valueOf(entry) === "number");
  const panels = d3.groups(having, (entry) => `${name(entry, "dataset")} / ${name(entry, "problem")}`, (entry) => name(entry, "implementation"));
  return panels
    .map(([label, lines]) => ({
      label,
      lines: lines.map(([label, members], position) => ({
        label,
        look: owner === "implementation" ? look(position) : members[0].look,
        points: d3.sort(members.map((entry) => ({ x: valueOf(entry), contestant: entry.contestant })), (point) => point.x),
      })),
    }))
    .filter(({ lines }) => lines.some(({ points }) => points[0].x !== points.at(-1).x));
}

export const sweeps = ["dataset", "problem", "implementation"]
  .flatMap((owner) => {
    const parameters = new Set(entries.flatMap((entry) => Object.keys(entry[`${owner}_parameters`])));
    return [...parameters].map((name) => ({ name, label: `${name} (${owner})`, panels: panelsOf(owner, name) }));
  })
  .filter(({ panels }) => panels.length > 0);
