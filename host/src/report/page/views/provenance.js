// What produced the numbers: runs, machines, datasets and workers.

import { report } from "data";
import { facts, html, notes } from "dom";
import { count } from "words";

const lines = (texts) => texts.map((text) => html("div", {}, text));
const pairs = (object) => lines(Object.entries(object).map(([name, value]) => [`${name} `, html("code", {}, value)]));

const run = ([{ id, started_at, product_version, git_commit, manifest, overrides, machine }, attempts]) =>
  facts([
    ["Run", [html("code", {}, id), `, which measured ${count(attempts, "attempt")} of this report`]],
    ["Started", started_at],
    ["Manifest", manifest],
    ["Overrides", lines(overrides)],
    ["Git commit", git_commit && html("code", {}, git_commit)],
    ["Processor", [machine.processor, count(machine.cores, "core")].filter(Boolean).join(", ")],
    ["Memory", machine.memory_bytes && `${(machine.memory_bytes / 2 ** 30).toFixed(1)} GiB`],
    ["System", `${machine.os} ${machine.kernel} on ${machine.architecture}`],
    ["Host", machine.hostname],
    ["Metewand", product_version],
  ]);

function worker({ role, name, settings, form, sdk, sources, packages, inherited, plugins }) {
  const words = form?.command ?? form?.program?.arguments;
  const called = form?.function?.function;
  return html(
    "details",
    { class: "cause" },
    html("summary", {}, html("span", {}, name), html("small", {}, role)),
    facts([
      ["Function", called && `${called.file}:${called.name}`],
      ["Command", words && html("code", {}, words.join(" "))],
      ["Settings", settings],
      ["SDK", sdk && `${sdk.name} ${sdk.version}`],
      ["Plugins", plugins.map((plugin) => `${plugin.name} ${plugin.version} (${plugin.kind})`).join(", ")],
      ["Variables", pairs(inherited)],
      ["Sources", pairs(sources)],
      ["Packages", Object.entries(packages).map((entry) => entry.join(" ")).join(", ")],
    ]),
  );
}

export default {
  title: "Provenance",
  draw() {
    const { runs, workers, datasets } = report.provenance;
    const digests = datasets.map(([label, seed, digest]) => [`${label}, seed index ${seed}`, html("code", {}, digest)]);
    return [
      notes(report.provenance.notes),
      html("section", {}, html("h2", {}, "Runs"), runs.map(run)),
      html("section", {}, html("h2", {}, "Workers"), workers.map(worker)),
      html("section", {}, html("h2", {}, "Dataset digests"), facts(digests)),
    ];
  },
};
