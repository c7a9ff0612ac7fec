// What can go on an axis. Each quantity picks its estimate out of a contestant.

import { bytes, number, time } from "words";

export const TIME = { label: "time", format: time, scale: "log", of: (contestant) => contestant.time_ns };

/** Of all ok attempts, whether or not they reached the target. */
export const RESULT_TIME = { ...TIME, of: (contestant) => contestant.result_time_ns };

const COSTS = [
  TIME,
  { label: "preparation time", format: time, scale: "log", of: (contestant) => contestant.prepare_time_ns },
  { label: "CPU time", format: time, scale: "log", of: (contestant) => contestant.cpu_time_ns },
  { label: "peak memory", format: bytes, scale: "linear", of: (contestant) => contestant.peak_memory_bytes },
];

const contestantsOf = (groups) => groups.flatMap((group) => group.implementations);

export const costs = (groups) => COSTS.filter((cost) => cost === TIME || contestantsOf(groups).some(cost.of));

/** The metric that ranks comes first. */
export function metrics(groups) {
  const contestants = contestantsOf(groups);
  const names = new Set([
    ...groups.flatMap((group) => group.ranking?.metric ?? []),
    ...contestants.flatMap((contestant) => Object.keys(contestant.metrics)),
  ]);
  return [...names].map((name) => ({
    name,
    label: COSTS.some((cost) => cost.label === name) ? `${name} (metric)` : name,
    format: number,
    of: ({ metrics }) => (Object.hasOwn(metrics, name) ? metrics[name] : null),
  }));
}

/** No axis can show a value that has diverged beside those that have not. */
export const isDrawable = (value) => typeof value === "number" && Math.abs(value) < 1e100;

/** A logarithmic axis pays off once the values span a factor of 8 or so. To be bent for a zero, it must gain more. */
export function suitedScale(quantity, values) {
  const [least, most] = d3.extent(values.filter((value) => value !== 0));
  return quantity.scale ?? (least > 0 && most >= (values.includes(0) ? 1000 : 8) * least ? "log" : "linear");
}
