// How each line is drawn. The colours are Okabe and Ito's, less the yellow that is faint on white.
// Shapes and dashes differ too, so a figure also works in grey.

import { svg } from "dom";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];
const SYMBOLS = [
  d3.symbolCircle, d3.symbolSquare, d3.symbolTriangle, d3.symbolDiamond, d3.symbolCross, d3.symbolStar, d3.symbolWye,
];
const DASHES = [null, "6 3", "2 2", "8 2 2 2", "12 3"];

export function look(position) {
  const round = Math.floor(position / COLOURS.length);
  return {
    colour: COLOURS[position % COLOURS.length],
    symbol: SYMBOLS[(position + round) % SYMBOLS.length],
    dash: DASHES[round % DASHES.length],
  };
}

export const SWATCH_WIDTH = 30;

export const swatch = ({ colour, symbol, dash }, hasLine = true) => [
  hasLine && svg("path", { d: "M0,8h26", stroke: colour, "stroke-width": 1.6, "stroke-dasharray": dash }),
  svg("path", { d: d3.symbol(symbol, 44)(), transform: "translate(13,8)", fill: colour }),
];
