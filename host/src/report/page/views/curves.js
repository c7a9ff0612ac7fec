// Quality against time. A one-shot implementation is a single point.

import { axis } from "axis";
import { chooseComparison, naming, nothingToDraw } from "comparison";
import { report } from "data";
import { figure, room } from "figure";
import { MOST_BANDS, dots, line, target } from "marks";
import { TIME, isDrawable, metrics, suitedScale } from "quantities";
import { number } from "words";

const RUNAWAY = 1e6;

const groups = report.groups.filter((group) => group.implementations.some(({ curve }) => curve?.some((point) => Object.keys(point.metrics).length > 0) && curve.length > 1));

/** The metrics, and the one that ranks again as its distance from the best value. */
function readings({ ranking, gap, ...group }) {
  const plain = metrics([{ ranking, ...group }]).map((metric) => ({ ...metric, goal: metric.name === ranking?.metric ? ranking.target : null }));
  if (!gap) return plain;
  const distance = (value) => Math.max(Math.abs(value - gap.best), gap.resolution);
  const of = (point) => plain[0].of(point)?.slice(0, 1).filter(isDrawable).map(distance);
  const note = `The best value found is ${number(gap.best, 15)}, which need not be the optimum. These results give a resolution of ${number(gap.resolution, 2)}, and a smaller gap is drawn on that line.`;
  return [...plain, { label: `${ranking.metric}, gap to the best`, format: number, scale: "log", of, floor: gap.resolution, note }];
}

function pointsOf({ label, curve = [] }, metric) {
  return curve.map((point) => {
    const [y, low, high] = (metric.of(point) ?? []).map((value) => (isDrawable(value) ? value : NaN));
    return { x: point.time, y, low, high, tip: `${label}\n${TIME.format(point.time)}, ${number(y)}` };
  }).filter((point) => isDrawable(point.y));
}

/** Whether the ranking metric ends far worse than it began, though short of what counts as diverged. */
function hasRunAway({ curve = [] }, ranking) {
  const [first, last] = [curve[0], curve.at(-1)].map((point) => point?.metrics[ranking?.metric]?.[0]);
  const worsening = ranking?.direction === "maximize" ? first - last : last - first;
  return first !== 0 && worsening > RUNAWAY * Math.abs(first);
}

function draw(controls) {
  const { group, shown } = chooseComparison(controls, groups);
  const metric = controls.choose("Metric", readings(group));
  const everyone = shown().map((contestant) => ({ ...contestant, points: pointsOf(contestant, metric) }));
  const lines = everyone.filter(({ points }) => points.length > 0);
  if (lines.length === 0) return nothingToDraw();

  const isFew = lines.length <= MOST_BANDS;
  const valuesOf = ({ points }) => points.flatMap(({ y, low, high }) => (isFew ? [y, low, high] : y)).filter(isDrawable);
  // One that diverges would flatten all the rest, so the frame is set without it.
  const sound = lines.filter((line) => line.diverged === 0 && !hasRunAway(line, group.ranking));
  const framing = sound.length > 0 ? sound : lines;
  const ys = [...framing.flatMap(valuesOf), metric.goal, metric.floor].filter(isDrawable);
  const xs = lines.flatMap(({ points }) => points.map((point) => point.x));
  const x = axis({ ...TIME, type: controls.scale("X axis", TIME.label, TIME.scale), values: xs, room: room.x() });
  const y = axis({ ...metric, type: controls.scale("Y axis", metric.label, suitedScale(metric, ys)), values: ys, room: room.y() });

  // SVG cannot hold the coordinates of a point that is far outside a linear frame.
  const [least, most] = y.options.domain;
  const reach = y.options.type ? Infinity : 1000 * (most - least);
  const near = (value) => Math.max(least - reach, Math.min(value, most + reach));
  const marks = ({ points: exact, look, unsolved }) => (own) => {
    const points = exact.map(({ y, low = y, high = y, ...rest }) => ({ ...rest, y: near(y), low: near(low), high: near(high) }));
    const options = { ...own, clip: true };
    const band = { x: "x", y1: "low", y2: "high", ...options };
    return [
      !isFew ? null : points.length > 1
        ? Plot.areaY(points, { ...band, fill: look.colour, fillOpacity: 0.16 })
        : Plot.ruleX(points, { ...band, stroke: look.colour, strokeOpacity: 0.3, strokeWidth: 5 }),
      line(points, look, options),
      isFew ? dots(points, look, { r: 1.3, ...options }) : null,
      dots([{ ...points.at(-1), isHollow: unsolved > 0 }], look, { r: 4.5, ...options }),
    ];
  };
  const hasBands = lines.some(({ points }) => points.some((point) => point.low < point.high));
  const ended = d3.groups(everyone.flatMap(({ label, stop_reasons }) => Object.keys(stop_reasons).map((reason) => ({ label, reason }))), ({ reason }) => reason);
  return figure({
    title: group.label,
    name: "curves",
    x,
    y,
    behind: [metric.goal == null ? null : target(metric.goal), metric.floor ? target(metric.floor, "resolution", 2) : null],
    lines: lines.map((contestant) => ({ ...contestant, marks: marks(contestant) })),
    caption: [
      `Medians${hasBands && isFew ? ", in a band that holds the middle half" : ""}. A large mark is a last result, hollow if some attempts were unsolved.`,
      !isFew && `Filter down to ${MOST_BANDS} lines to see bands. Point at a name to single out its line.`,
      metric.note,
      ...ended.filter(([reason]) => reason !== "diverged").map(([reason, which]) => naming(`Ended by “${reason.replace("_", " ")}”`, which)),
      naming("Diverged", everyone.filter(({ diverged }) => diverged > 0)),
      naming("Left to run out of the frame, unless you filter down to them", lines.filter((line) => !framing.includes(line))),
      naming("Left out to keep the report small", everyone.filter(({ curve }) => !curve)),
      naming("Not drawn, since they have no value", everyone.filter(({ curve, points, diverged }) => curve && points.length + diverged === 0)),
      ...group.notes,
    ],
  });
}

export default { title: "Curves", applies: groups.length > 0, draw };
