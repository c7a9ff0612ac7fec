// Numbers and names as people read them.

const inUnits = (units) => (value, digits = 3) => {
  const [size, unit] = units.find(([size]) => Math.abs(value) >= size * 0.9995) ?? units.at(-1);
  return value === 0 ? "0" : `${Number((value / size).toPrecision(digits))} ${unit}`;
};

export const time = inUnits([[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]]);
export const bytes = inUnits([[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]);

export function number(value, digits = 6) {
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e6);
  return d3.format(isPlain ? `,.${digits}~r` : `.${digits - 1}~e`)(value).replace("e+", "e").replace("e-", "e−");
}

export const count = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

export function list(names, most = 5) {
  const rest = names.length > most ? [`${names.length - most} more`] : [];
  return new Intl.ListFormat("en-GB").format([...names.slice(0, most).map((name) => shortened(name, 60)), ...rest]);
}

/** Keeps both ends, since the variants of one implementation differ at the end. */
export function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const half = Math.max(1, Math.floor((most - 1) / 2));
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}
