// Chooses a scale that can hold every value, and says when it is not the one that was asked for.

import { number } from "words";

/** `format` writes a tick, and `room` is how many ticks fit. Returns Plot's options and the notes. */
export function axis({ label, format, type, values, room }) {
  const options = { label, labelAnchor: "center", labelArrow: "none", grid: true, inset: 10 };
  const [least, most] = d3.extent(values);
  // Stretched over the whole axis, a rounding error would pass for a difference.
  const isFlat = most - least <= 1e-12 * Math.abs(most);
  const tickFormat = (value) => format(value);
  if (type === "linear" || (least === 0 && most === 0)) {
    const margin = isFlat ? Math.abs(least) / 10 || 1 : 0;
    const domain = [least - margin, most + margin];
    const notes = type === "linear" ? [] : [`${label}: every value is 0, so the axis is linear.`];
    return { notes, options: { ...options, domain, ...steps(domain, room, format) } };
  }
  if (least > 0) {
    const domain = isFlat ? [least / 2, most * 2] : [least, most];
    const round = multiples(domain, room);
    const ticks = round.length >= 3 || domain[1] / domain[0] > 10 ? { ticks: round, tickFormat } : steps(domain, room, format);
    // Plot leaves some of a logarithmic axis's ticks unlabelled, which a symmetric one is spared.
    return { notes: [], options: { ...options, label: `${label} (log scale)`, type: "symlog", constant: least / 1e9, domain, ...ticks } };
  }
  const smallest = d3.min(values, (value) => Math.abs(value) || undefined);
  const largest = Math.max(-least, most);
  const constant = 10 ** Math.floor(Math.log10(Math.max(smallest, largest * 1e-200)));
  const place = d3.scaleSymlog([least, most], [0, room]).constant(constant);
  // The roundest get the first choice of room.
  const candidates = [[1], [2, 5]].flatMap((factors) => multiples([constant, largest], Infinity, [factors]).reverse());
  const ticks = [0];
  for (const tick of candidates.flatMap((size) => [-size, size])) {
    const fits = tick >= least && tick <= most && ticks.every((other) => Math.abs(place(tick) - place(other)) > 0.7);
    if (fits) ticks.push(tick);
  }
  return {
    notes: [`${label}: a logarithmic axis has no place for zero or negative values. This one is linear within ±${number(constant)} and logarithmic beyond.`],
    options: { ...options, label: `${label} (symmetric log scale)`, type: "symlog", constant, domain: [least, Math.max(most, 0)], ticks: ticks.sort(d3.ascending), tickFormat },
  };
}

/** Even steps, written with as many digits as tell them apart. */
function steps(domain, room, format) {
  const ticks = d3.ticks(...domain, Math.max(2, room - 1));
  const differ = (write) => new Set(ticks.map(write)).size === ticks.length;
  const writers = [6, 9, 12, 17].map((digits) => (value) => format(value, digits));
  return { ticks, tickFormat: writers.find(differ) ?? writers.at(-1) };
}

/** Round values for a logarithmic axis, as dense as there is room for. */
function multiples([least, most], room, densities = [[1, 2, 5], [1, 3], [1]]) {
  const exponents = d3.range(Math.floor(Math.log10(least)), Math.log10(most) + 1);
  const within = (factors, exponents) =>
    d3.cross(exponents, factors, (exponent, factor) => Number(`${factor}e${exponent}`))
      .filter((value) => value >= least && value <= most);
  const stride = Math.ceil(exponents.length / room);
  return densities.map((factors) => within(factors, exponents)).find((ticks) => ticks.length <= room)
    ?? within([1], exponents.filter((exponent) => exponent % stride === 0));
}
