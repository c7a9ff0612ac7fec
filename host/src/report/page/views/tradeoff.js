// A cost against quality. For time, with the Pareto front.

import { axis } from "axis";
import { chooseComparison, described, ends, explained, naming, nothingToDraw } from "comparison";
import { report } from "data";
import { figure, room } from "figure";
import { dots, target } from "marks";
import { RESULT_TIME, TIME, costs, isDrawable, metrics, suitedScale } from "quantities";

const groups = report.groups.filter((group) => metrics([group]).length > 0);

function draw(controls) {
  const { group, shown } = chooseComparison(controls, groups);
  const metric = controls.choose("Metric", metrics([group]));
  const cost = controls.choose("Cost", costs([group]).map((each) => (each === TIME ? RESULT_TIME : each)));
  const contestants = shown();
  const canBeDrawn = (contestant) => [cost, metric].every((quantity) => isDrawable(quantity.of(contestant)?.median));
  const points = contestants.filter(canBeDrawn).map((contestant) => {
    const [spent, quality] = [cost.of(contestant), metric.of(contestant)];
    return {
      contestant,
      x: spent.median,
      y: quality.median,
      across: ends(spent),
      upright: ends(quality),
      estimates: [spent, quality],
      isHollow: contestant.unsolved > 0,
      tip: [contestant.label, described(cost, spent), described(metric, quality)].join("\n"),
    };
  });
  if (points.length === 0) return nothingToDraw();

  const missing = contestants.filter((contestant) => !canBeDrawn(contestant));
  const hasDiverged = (contestant) => contestant.diverged > 0 || metric.of(contestant);
  const ranking = group.ranking?.metric === metric.name ? group.ranking : null;
  const goal = ranking?.target == null ? [] : [ranking.target];
  const hasFront = ranking && cost === RESULT_TIME;
  const front = d3.sort(points.filter(({ contestant }) => hasFront && contestant.pareto), (point) => point.x);
  const xs = points.flatMap(({ x, across }) => [x, ...across]);
  const ys = [...points.flatMap(({ y, upright }) => [y, ...upright]), ...goal];
  const label = ranking ? `${metric.label}, ${ranking.direction === "minimize" ? "lower" : "higher"} is better` : metric.label;
  return figure({
    title: group.label,
    name: "trade-off",
    x: axis({ ...cost, type: controls.scale("X axis", cost.label, cost.scale), values: xs, room: room.x() }),
    y: axis({ ...metric, label, type: controls.scale("Y axis", metric.label, suitedScale(metric, ys)), values: ys, room: room.y() }),
    behind: [
      goal.map((value) => target(value)),
      Plot.line(front, { x: "x", y: "y", curve: "step-after", stroke: "#8c959f", strokeWidth: 1.3 }),
      Plot.dot(front, { x: "x", y: "y", r: 9, stroke: "#57606a", strokeWidth: 1 }),
    ],
    lines: points.map((point) => ({ ...point.contestant, marks: (options) => cross(point, options) })),
    legend: "marks",
    caption: [
      explained(points.flatMap((point) => point.estimates)),
      naming("Ringed, on the Pareto front, where no other is both faster and better", front.map((point) => point.contestant)),
      !hasFront && "The Pareto front is drawn only for time against the metric that the problem ranks by.",
      points.some((point) => point.isHollow) && "A hollow mark means that some attempts were unsolved.",
      naming("Not drawn, since they diverged", missing.filter(hasDiverged)),
      naming("Not drawn, since they have no value", missing.filter((contestant) => !hasDiverged(contestant))),
      ...group.notes,
    ],
  });
}

function cross(point, options) {
  const { look } = point.contestant;
  const bar = { stroke: look.colour, strokeOpacity: 0.45, ...options };
  return [
    point.across.length > 0 ? Plot.ruleY([point.y], { x1: point.across[0], x2: point.across[1], ...bar }) : null,
    point.upright.length > 0 ? Plot.ruleX([point.x], { y1: point.upright[0], y2: point.upright[1], ...bar }) : null,
    dots([point], look, { r: 4.5, ...options }),
  ];
}

export default { title: "Time and quality", applies: groups.length > 0, draw };
