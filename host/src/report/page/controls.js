// What the reader has chosen. A view asks for each choice that it uses, and so gets its controls.

import { html, svg } from "dom";
import { SWATCH_WIDTH, swatch } from "palette";
import { shortened } from "words";

const chosen = new Map();
const hidden = new Set();
let search = "";
let isListOpen = false;

export class Controls {
  menus = [];
  filters = [];

  constructor(redraw) {
    this.redraw = redraw;
  }

  /** One of `options`, each with a label. Views that ask under the same `key` share the choice. */
  choose(name, options, { key = name, initial = options[0] } = {}) {
    const current = options.find(({ label }) => label === chosen.get(key)) ?? initial;
    const onchange = ({ target }) => {
      chosen.set(key, options[target.selectedIndex].label);
      this.redraw();
    };
    const choices = options.map((option) => html("option", { selected: option === current }, shortened(option.label, 90)));
    if (options.length > 1) {
      const id = name.toLowerCase().replaceAll(" ", "-");
      this.menus.push(html("div", {}, html("label", { for: id }, name), html("select", { id, onchange }, choices)));
    }
    return current;
  }

  scale(name, key, initial) {
    const options = [{ label: "log" }, { label: "linear" }];
    return this.choose(name, options, { key: `${name} ${key}`, initial: options.find(({ label }) => label === initial) }).label;
  }

  /** Offers to hide any of `entries`, and returns the test for those that stay. */
  filter(entries) {
    const matches = ({ label }) => label.toLowerCase().includes(search.toLowerCase());
    const isShown = (entry) => matches(entry) && !hidden.has(entry.label);
    const unique = [...new Map(entries.map((entry) => [entry.label, entry])).values()];
    const oninput = ({ target }) => {
      search = target.value;
      this.redraw();
    };
    const box = ({ label, look }, index) => {
      const onchange = () => {
        if (!hidden.delete(label)) hidden.add(label);
        this.redraw();
      };
      return html(
        "label",
        {},
        html("input", { type: "checkbox", id: `shown-${index}`, checked: !hidden.has(label), onchange }),
        look && svg("svg", { width: SWATCH_WIDTH, height: 16, "aria-hidden": "true" }, swatch(look)),
        shortened(label, 60),
      );
    };
    this.filters.push(html(
      "div",
      {},
      html("label", { for: "filter" }, "Filter implementations"),
      html("input", { type: "search", id: "filter", value: search, placeholder: "part of a name", oninput }),
    ));
    this.filters.push(html(
      "details",
      { open: isListOpen, ontoggle: ({ target }) => (isListOpen = target.open) },
      html("summary", { id: "shown" }, `${unique.filter(isShown).length} of ${unique.length} shown`),
      html("div", { class: "boxes" }, unique.filter(matches).map(box)),
    ));
    return isShown;
  }
}
