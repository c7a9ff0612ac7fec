// A plot with its title, legend and caption. The legend is part of the SVG, so a saved file stands alone.

import { byLabel } from "data";
import { html, notes, svg } from "dom";
import { SWATCH_WIDTH, swatch } from "palette";
import { shortened } from "words";

const FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const FONT_SIZE = 13;
const LINE = 20;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${FONT_SIZE}px ${FONT}` });

export const widthOf = (text) => ruler.measureText(text).width;
export const pageWidth = () => d3.median([280, document.querySelector("main").clientWidth, 960]);
export const plotHeight = () => Math.max(320, Math.round(pageWidth() * 0.46));
export const room = { x: () => Math.max(3, Math.floor(pageWidth() / 100)), y: () => Math.floor(plotHeight() / 42) };

export function fitted(text, width) {
  let most = Math.min(text.length, 200);
  while (most > 3 && widthOf(shortened(text, most)) > width) most -= 1;
  return shortened(text, most);
}

/** Each of `lines` has a label, a look and Plot's marks. `behind` holds the marks that belong to none. */
export function figure({ title, name, x, y, lines, behind = [], caption = [], legend = "lines", layout = {} }) {
  const width = pageWidth();
  const tickWidth = d3.max(y.options.ticks ?? [], (tick) => widthOf(y.options.tickFormat(tick))) ?? 0;
  const plot = Plot.plot({
    width,
    height: plotHeight(),
    marginTop: 8,
    marginRight: 24,
    marginBottom: 48,
    marginLeft: tickWidth + 36,
    style: { fontFamily: FONT, fontSize: `${FONT_SIZE}px` },
    x: { ...x.options, labelOffset: 42, label: fitted(x.options.label, width * 0.8) },
    y: { ...y.options, label: y.options.label && fitted(y.options.label, plotHeight() - 50) },
    marks: [
      Plot.frame({ stroke: "#999" }),
      behind,
      lines.map((line, index) => line.marks({ className: `line line-${index}` })),
    ],
    ...layout,
  });
  const bottom = Number(plot.getAttribute("height"));
  const key = legend ? legendOf(lines, width, legend === "lines", plot) : { entries: [], height: 0 };
  const height = bottom + key.height;
  const drawing = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${name}: ${title}`, "font-family": FONT, "font-size": FONT_SIZE, color: "#1b1f24" },
    svg("rect", { width, height, fill: "white" }),
    plot,
    svg("g", { transform: `translate(0,${bottom + 10})`, fill: "currentColor" }, key.entries),
  );
  return html(
    "figure",
    {},
    html("header", {}, html("h2", {}, title), html("button", { onclick: () => save(drawing, name) }, "Save as SVG")),
    drawing,
    html("figcaption", {}, notes([...caption, ...x.notes, ...y.notes].filter(Boolean))),
  );
}

function legendOf(lines, width, hasLine, plot) {
  const widest = Math.min(width, d3.max(lines, (line) => widthOf(line.label)) + SWATCH_WIDTH + 22, 420);
  const columns = Math.min(lines.length, Math.floor(width / widest));
  const rows = Math.ceil(lines.length / columns);
  const left = (width - Math.ceil(lines.length / rows) * widest) / 2;
  const entries = lines.toSorted(byLabel).map((line, index) =>
    svg(
      "g",
      {
        transform: `translate(${left + Math.floor(index / rows) * widest},${(index % rows) * LINE})`,
        onpointerenter: () => d3.select(plot).selectAll(`.line:not(.line-${lines.indexOf(line)})`).attr("opacity", 0.12),
        onpointerleave: () => d3.select(plot).selectAll(".line").attr("opacity", null),
      },
      svg("title", {}, line.label),
      swatch(line.look, hasLine),
      svg("text", { x: SWATCH_WIDTH + 2, y: 12.5 }, fitted(line.label, widest - SWATCH_WIDTH - 8)),
    ));
  return { entries, height: rows * LINE + 12 };
}

function save(drawing, name) {
  // XML has no way to write most control characters.
  const text = new XMLSerializer().serializeToString(drawing).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "\ufffd");
  html("a", { href: `data:image/svg+xml,${encodeURIComponent(text)}`, download: `${name}.svg` }).click();
}
