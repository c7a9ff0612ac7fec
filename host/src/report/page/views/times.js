// How one quantity is spread over the attempts, for each contestant.

import { axis } from "axis";
import { chooseComparison, described, nothingToDraw } from "comparison";
import { report } from "data";
import { figure, fitted, pageWidth, widthOf } from "figure";
import { dots } from "marks";
import { TIME, costs, isDrawable, metrics, suitedScale } from "quantities";

const ROW = 28;

function draw(controls) {
  const { group, shown } = chooseComparison(controls, report.groups);
  const quantity = controls.choose("Quantity", [...costs([group]), ...metrics([group])]);
  const rows = shown().map((contestant, y) => ({ contestant, y, estimate: quantity.of(contestant) }));
  const values = rows.flatMap(({ estimate }) => (estimate ? [estimate.min, estimate.median, estimate.max, ...estimate.quartiles] : []))
    .concat(rows.flatMap(({ contestant }) => samples(contestant, quantity)))
    .filter(isDrawable);
  if (values.length === 0) return nothingToDraw();
  const type = controls.scale("Scale", quantity.label, suitedScale(quantity, values));

  // On a narrow screen each name stands above its row, which leaves the width to the data.
  const isNarrow = pageWidth() < 560;
  const nameWidth = isNarrow ? pageWidth() - 110 : Math.min(300, d3.max(rows, ({ contestant }) => widthOf(contestant.label)));
  const [marginLeft, marginRight] = isNarrow ? [18, 18] : [nameWidth + 16, 24 + d3.max(rows, (row) => widthOf(remark(row, quantity)))];
  const room = Math.max(3, Math.floor((pageWidth() - marginLeft - marginRight) / 80));
  const beside = (frameAnchor, text, side) =>
    Plot.text(rows, { y: "y", frameAnchor, text, ...(isNarrow ? { dx: -4 * side, dy: -16, fill: "currentColor", stroke: "white" } : { dx: 8 * side, textAnchor: side > 0 ? "start" : "end" }) });
  const names = ({ contestant }, row) => fitted(contestant.label, isNarrow ? pageWidth() - 56 - widthOf(remark(rows[row], quantity)) : nameWidth);
  const x = axis({ ...quantity, type, values, room });
  return figure({
    title: group.label,
    name: "distribution",
    x,
    y: { notes: [], options: { axis: null, domain: [rows.length - 0.4, isNarrow ? -0.9 : -0.6] } },
    behind: [beside("left", names, -1), beside("right", (row) => remark(row, quantity), 1)],
    lines: rows.filter(({ estimate }) => estimate).map((row) => ({ marks: () => box(row, quantity, x.options.domain) })),
    legend: null,
    layout: { marginLeft, marginRight, height: (rows.length + 0.3) * (isNarrow ? 42 : ROW + 16 / rows.length) + 60 },
    caption: [
      "The mark and the figure beside it are the median, the box holds the middle half, and the line runs from the least to the greatest.",
      quantity === TIME && "Ticks are single processes, or 50 quantiles of more. An unsolved attempt counts as infinitely slow.",
      rows.some(({ contestant }) => contestant.unsolved > 0) && "A hollow mark means that some attempts were unsolved.",
      rows.some(({ estimate }) => estimate && ![estimate.min, estimate.max].every(isDrawable)) && "A line that runs to the edge has infinite or divergent values.",
      ...group.notes,
    ],
  });
}

const samples = (contestant, quantity) => (quantity === TIME ? contestant.times_ns : []);

function remark({ contestant, estimate }, quantity) {
  const median = isDrawable(estimate?.median) && quantity.format(estimate.median);
  const [amount, word] = contestant.diverged >= contestant.unsolved ? [contestant.diverged, "diverged"] : [contestant.unsolved, "unsolved"];
  return [median, amount > 0 && `${amount} ${word}`].filter(Boolean).join(", ") || (estimate ? "diverged" : "no value");
}

function box({ contestant, y, estimate }, quantity, [least, most]) {
  const { colour } = contestant.look;
  const within = (value) => (isDrawable(value) ? value : Number(value) < 0 ? least : most);
  const span = ([x1, x2], options) =>
    Plot.ruleY([y], { x1: within(x1), x2: within(x2), insetRight: isDrawable(x2) ? 0 : -10, stroke: colour, ...options });
  const tip = `${contestant.label}\n${described(quantity, estimate)}`;
  return [
    [estimate.min, estimate.max].some(isDrawable) ? span([estimate.min, estimate.max], { strokeWidth: 1.3 }) : null,
    estimate.quartiles.some(isDrawable) ? span(estimate.quartiles, { strokeWidth: 14, strokeOpacity: 0.3 }) : null,
    Plot.ruleX(samples(contestant, quantity), { y1: y - 0.13, y2: y + 0.13, stroke: colour }),
    isDrawable(estimate.median) ? dots([{ x: estimate.median, y, isHollow: contestant.unsolved > 0, tip }], contestant.look) : null,
  ];
}

export default { title: "Distributions", applies: report.groups.length > 0, draw };
