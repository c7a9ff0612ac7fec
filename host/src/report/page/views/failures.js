// What went wrong, with the diagnosis of one attempt for each cause.

import { report } from "data";
import { html, notes } from "dom";
import { count } from "words";

const cause = ({ reason, attempts, example, id, diagnosis }, position) =>
  html(
    "details",
    { class: "cause", open: report.failures.length === 1 && position === 0 },
    html("summary", {}, html("span", {}, reason), html("small", {}, `${count(attempts, "attempt")}, such as ${example}`)),
    html("pre", { tabindex: 0 }, diagnosis),
    html("p", {}, "In full: ", html("code", {}, `metewand explain ${id}`)),
  );

function section({ label, kind, attempts, causes }) {
  const others = attempts - d3.sum(causes, (cause) => cause.attempts);
  return html(
    "section",
    {},
    html("h2", {}, label, " ", html("span", { class: "kind" }, kind), " ", html("small", {}, count(attempts, "attempt"))),
    causes.map(cause),
    others > 0 && notes([`Left out: ${count(others, "attempt")} with other reasons. \`metewand status\` lists every failure.`]),
  );
}

export default {
  title: `Failures (${report.went_wrong.toLocaleString("en")})`,
  applies: report.went_wrong > 0,
  draw: (controls) => report.failures.filter(controls.filter(report.failures)).map(section),
};
