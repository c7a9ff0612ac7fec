// One quantity along a numeric parameter.

import { axis } from "axis";
import { described, ends, explained, naming, nothingToDraw } from "comparison";
import { report } from "data";
import { figure, room } from "figure";
import { MOST_BANDS, dots, line } from "marks";
import { costs, isDrawable, metrics, suitedScale } from "quantities";
import { sweeps } from "sweeps";
import { number } from "words";

function draw(controls) {
  const sweep = controls.choose("Parameter", sweeps);
  const panel = controls.choose("Comparison", sweep.panels);
  const everyone = [{ implementations: panel.lines.flatMap(({ points }) => points.map((point) => point.contestant)) }];
  const quantity = controls.choose("Quantity", [...costs(everyone), ...metrics(everyone)]);
  const lines = panel.lines.filter(controls.filter(panel.lines)).map((line) => ({
    ...line,
    points: line.points.map((point) => placed(point, quantity)),
  }));
  const points = lines.flatMap((line) => line.points);
  const hasBars = lines.length <= MOST_BANDS;
  const xs = points.map((point) => point.x);
  const ys = points.flatMap(({ y, interval }) => (hasBars ? [y, ...interval] : y)).filter(isDrawable);
  if (ys.length === 0) return nothingToDraw();

  const marks = ({ points, look }) => (options) => [
    line(points, look, options),
    Plot.ruleX(points.filter((point) => hasBars && point.interval.length > 0), { x: "x", y1: (point) => point.interval[0], y2: (point) => point.interval[1], stroke: look.colour, ...options }),
    dots(points, look, options),
  ];
  const xScale = controls.scale("X axis", sweep.label, suitedScale(sweep, xs));
  return figure({
    title: panel.label,
    name: "scaling",
    x: axis({ label: sweep.name, format: number, type: xScale, values: xs, room: room.x() }),
    y: axis({ ...quantity, type: controls.scale("Y axis", quantity.label, suitedScale(quantity, ys)), values: ys, room: room.y() }),
    lines: lines.filter(({ points }) => points.some(({ y }) => isDrawable(y))).map((line) => ({ ...line, marks: marks(line) })),
    caption: [
      explained(hasBars ? points.flatMap((point) => point.estimate ?? []) : []),
      lines.length > MOST_BANDS && `Filter down to ${MOST_BANDS} lines to see intervals. Point at a name to single out its line.`,
      points.some((point) => point.isHollow) && "A hollow mark means that some attempts were unsolved, so a short time there is no win.",
      naming("Points are missing where most attempts were unsolved, diverged or gave no value", lines.filter(({ points }) => points.some(({ y }) => !isDrawable(y)))),
      report.provenance.machines.length > 1 && "The report mixes kinds of machine, so the points may not be comparable.",
      report.provenance.runs.length > 1 && "The report mixes runs, and the machine may have drifted between the points.",
    ],
  });
}

function placed({ x, contestant }, quantity) {
  const estimate = quantity.of(contestant);
  if (!isDrawable(estimate?.median)) return { x, y: NaN, interval: [] };
  return {
    x,
    y: estimate.median,
    estimate,
    interval: ends(estimate),
    isHollow: contestant.unsolved > 0,
    tip: `${contestant.label}\n${described(quantity, estimate)}`,
  };
}

export default { title: "Scaling", applies: sweeps.length > 0, draw };
