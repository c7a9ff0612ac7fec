// The answer: for each dataset and problem, the conclusion and the table behind it.

import { report } from "data";
import { html, notes, nothing } from "dom";

const PAGE = 20;

const pages = d3.range(0, report.groups.length, PAGE).map((start) => {
  const groups = report.groups.slice(start, start + PAGE);
  return { label: `${start + 1} to ${start + groups.length} of ${report.groups.length}`, groups };
});

function table({ label, columns, winner }, contestants) {
  // Each interval goes below its figure, so that the count of unsolved attempts stays in sight.
  const cells = (tag, scope, texts) =>
    columns.map(({ is_figure, is_interval }, index) =>
      !is_interval && html(
        index === 0 ? "th" : tag,
        { scope: scope ?? (index === 0 && "row"), class: is_figure ? "numeric" : texts[index].length > 32 && "long" },
        texts[index],
        columns[index + 1]?.is_interval && html("small", {}, texts[index + 1]),
      ));
  const row = ({ label, row }) => html("tr", { class: label === winner && "winner" }, cells("td", null, row));
  return html(
    "div",
    { class: "scrolls", tabindex: 0, role: "region", "aria-label": label },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, cells("th", "col", columns.map((column) => column.heading)))),
      html("tbody", {}, contestants.map(row)),
    ),
  );
}

function draw(controls) {
  if (pages.length === 0) return nothing("There is no comparison to show.");
  const { groups } = controls.choose("Comparisons", pages);
  const isShown = controls.filter(groups.flatMap((group) => group.implementations));
  const section = (group) =>
    html(
      "section",
      {},
      html("h2", {}, group.label),
      html("p", { class: "conclusion" }, group.conclusion),
      table(group, group.implementations.filter(isShown)),
      notes(group.notes),
    );
  return [groups.map(section), notes([report.legend])];
}

export default { title: "Summary", draw };
