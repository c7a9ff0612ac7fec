// Performance profiles: on what share of the datasets each comes within a factor of the fastest.

import { axis } from "axis";
import { naming, nothingToDraw } from "comparison";
import { report } from "data";
import { figure, room } from "figure";
import { dots, line } from "marks";
import { count, number } from "words";

function draw(controls) {
  const profile = controls.choose("Problem", report.profiles);
  const lines = profile.lines.filter(controls.filter(profile.lines));
  if (lines.length === 0) return nothingToDraw();
  const end = Math.max(2, 1.25 * d3.max(lines, ({ steps }) => steps.at(-1)?.[0] ?? 1));
  const marks = ({ label, steps, look }) => (options) => {
    const points = steps.map(([x, y]) => ({ x, y, tip: `${label}\n${number(100 * y, 3)}% within ${number(x, 3)}×` }));
    const path = [{ x: 1, y: 0 }, ...points, { x: end, y: points.at(-1)?.y ?? 0 }];
    const stride = Math.ceil(points.length / 12);
    return [line(path, look, { curve: "step-after", ...options }), dots(points.filter((_, at) => at % stride === 0), look, { r: 3, ...options })];
  };
  const type = controls.scale("X axis", "factor", "log");
  return figure({
    title: `${profile.label}, on ${count(profile.datasets, "dataset")}`,
    name: "profile",
    x: axis({ label: "time over the fastest's", format: (value, digits) => `${number(value, digits)}×`, type, values: [1, end], room: room.x() }),
    y: axis({ label: "share of datasets", format: (value) => d3.format(".0%")(value), type: "linear", values: [0, 1], room: 6 }),
    lines: lines.map((one) => ({ ...one, marks: marks(one) })),
    caption: [
      "Higher and further left is better. At 1× a line shows how often it is the fastest, and at the right edge how many datasets it solves in every attempt.",
      !profile.has_target && "This problem has no target, so the profile compares times whatever the quality of the results.",
      naming("Measured on only some datasets, so they cannot reach 100%", lines.filter(({ datasets }) => datasets < profile.datasets)),
      naming("Solved none", lines.filter(({ steps }) => steps.length === 0)),
      profile.note,
    ],
  });
}

export default { title: "Profiles", applies: report.profiles.length > 0, draw };
