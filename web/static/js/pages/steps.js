// The Steps, one Step, and the Attributes that join them.

import { address } from "../address.js";
import { Refusal, get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { Pager, card, empty, heading, link, nothing, search, stepLinks, table, tags } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { facts, value } from "../ui/values.js";
import { clip } from "../ui/words.js";
import { CATALOG_CHANGES, HEALTH_CHANGES, catalogHeading, matching, noSteps, titled } from "./catalog.js";

const PAGE = 50;
const WORST_FIRST = ["unhealthy", "healthy"];

const readWithHealth = () => Promise.all([get("engine/catalog"), get("engine/cluster")]);

export function stepsPage(visit) {
  let catalog, cluster;
  visit.follow({ ...HEALTH_CHANGES, load: async () => ([catalog, cluster] = await readWithHealth()) });
  const names = (step, roles) => {
    const found = Object.keys(step.attributes).filter((name) => roles.includes(step.attributes[name].role));
    return found.length ? h("code", clip(found.join(", "), 160)) : nothing();
  };
  return searchable(visit, "steps", "Find a Step or a tag", () => Object.values(catalog.steps), {
    Step: (step) => titled(link(`steps/${step.id}`, step.id), step),
    Health: (step) => health(step, cluster),
    Type: (step) => [step.type, step.handling !== "standard" && h("small.muted", step.handling)],
    Needs: (step) => names(step, ["required", "optional", "feed"]),
    Gives: (step) => names(step, ["output"]),
    Tags: (step) => tags(step.tags),
  });
}

export function attributesPage(visit) {
  let catalog;
  visit.follow({ ...CATALOG_CHANGES, load: async () => (catalog = await get("engine/catalog")) });
  const rows = () => Object.entries(catalog.attributes).map(([id, wire]) => ({ id, ...wire }));
  return searchable(visit, "attributes", "Find an Attribute", rows, {
    Attribute: ({ id }) => h("code", id),
    Providers: providers,
    Consumers: consumers,
  });
}

export function stepPage(visit) {
  let catalog, cluster, step;
  visit.follow({
    ...HEALTH_CHANGES,
    async load() {
      [catalog, cluster] = await readWithHealth();
      step = catalog.steps[visit.id];
      if (!step) throw new Refusal(404, `no Step has the id ${visit.id}`);
    },
  });
  return () => [
    heading(h("span.id", step.id), {
      above: link("steps", "Steps"),
      below: [step.name !== step.id && h("span", step.name), tags(step.tags)],
      actions: h(
        "a.button.primary",
        { href: address("start", { goal: step.id }) },
        visit.mayOperate ? "Start with this goal" : "Plan this goal",
      ),
    }),
    h(
      "div.columns",
      h(
        "div.stack",
        card("About", null, h("div.part", about(step, cluster))),
        card("Attributes", null, wiring(step, catalog)),
      ),
      card("Definition", null, h("div.part.tall", value(step))),
    ),
  ];
}

function searchable(visit, tab, label, rows, columns) {
  const pager = new Pager(PAGE, visit.draw);
  let wanted = visit.params.get("find") ?? "";
  const find = (text) => {
    [wanted, pager.number] = [text, 0];
    visit.remember({ find: text });
    visit.draw();
  };
  return () => {
    const found = pager.slice(matching(rows(), wanted));
    const none = wanted ? empty("Nothing matches", "Try fewer letters.") : noSteps();
    return [
      catalogHeading(tab, search(label, wanted, find)),
      h("section.card", found.length ? table(found, columns) : none, pager.controls()),
    ];
  };
}

const providers = (wire) =>
  wire.providers.length ? stepLinks(wire.providers) : h("span.muted", "Given at the start");
const consumers = (wire) => (wire.consumers.length ? stepLinks(wire.consumers) : nothing());

function health(step, { nodes }) {
  const reports = Object.values(nodes)
    .map((node) => node.health[step.id])
    .filter(Boolean);
  const worst = WORST_FIRST.map((status) => reports.find((report) => report.status === status)).find(Boolean);
  if (!worst && !step.http?.health) return h("span.muted", "No check");
  return [badge(worst?.status ?? "unknown"), worst?.error && h("small.muted", worst.error)];
}

function about(step, cluster) {
  const endpoint = (action) => action && h("code", `${action.method ?? "POST"} ${action.endpoint}`);
  return facts([
    ["Description", step.description],
    [
      "Type",
      [
        step.type,
        step.http?.invoke.mode,
        step.script?.language,
        step.handling !== "standard" && step.handling,
      ]
        .filter(Boolean)
        .join(", "),
    ],
    ["Health", health(step, cluster)],
    ["Calls", endpoint(step.http?.invoke)],
    ["Undoes with", endpoint(step.http?.compensate)],
    ["Script", step.script && h("pre.value", step.script.script)],
    ["Child's goals", step.flow && stepLinks(step.flow.goals.steps)],
  ]);
}

function wiring(step, catalog) {
  const rows = Object.entries(step.attributes).map(([name, attribute]) => ({ name, ...attribute }));
  const source = ({ name, role, feed }) => {
    if (feed) return link(`feeds/${feed.id}`, `Feed ${feed.id}`);
    return role === "required" || role === "optional" ? providers(catalog.attributes[name]) : nothing();
  };
  if (!rows.length) return h("p.padded.muted", "It needs nothing and gives nothing.");
  return table(
    rows.toSorted((a, b) => (a.role === "output") - (b.role === "output")),
    {
      Name: ({ name }) => h("code", name),
      Role: ({ role }) => role,
      Type: ({ type }) => type,
      Providers: source,
      Consumers: ({ name, role }) => (role === "output" ? consumers(catalog.attributes[name]) : nothing()),
    },
  );
}
