// The Steps, and the Attributes that join them.

import { get } from "../engine/api.js";
import { healthOf, runnersOf, unhealthySteps } from "../engine/health.js";
import { h } from "../ui/dom.js";
import { link, stepLinks, tags } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { clip, count, listed } from "../ui/words.js";
import { CATALOG_CHANGES, HEALTH_CHANGES, noSteps, searchable, titled } from "./catalog.js";

/** The catalog, and the cluster with the ids of the Connections that are paused. */
export async function readWithHealth() {
  const paths = ["engine/catalog", "engine/cluster", "engine/connections"];
  const [catalog, cluster, { connections }] = await Promise.all(paths.map((path) => get(path)));
  const pausedConnections = connections.filter(({ paused }) => paused).map(({ id }) => id);
  return [catalog, { ...cluster, pausedConnections }];
}

export const ownerOf = (step, catalog) => catalog.owners?.[`step/${step.id}`];

/** What kind of Step it is, beyond its type. */
export const traits = ({ flow, handling }) =>
  [flow?.repeat && "loop", flow?.detach && "detached", handling !== "standard" && handling].filter(Boolean);

export function stepsPage(visit) {
  let catalog, cluster;
  visit.follow({ ...HEALTH_CHANGES, load: async () => ([catalog, cluster] = await readWithHealth()) });
  const names = (step, roles) => {
    const found = Object.keys(step.attributes).filter((name) => roles.includes(step.attributes[name].role));
    return found.length > 0 && h("code", clip(found.join(", "), 160));
  };
  function troubledFirst() {
    const unhealthy = unhealthySteps(cluster);
    const standsStill = (step) =>
      isPaused(step.id, cluster) || isHeldByConnection(step, cluster) || lacksRunner(step, cluster);
    const trouble = (step) => (unhealthy.has(step.id) ? 2 : Number(standsStill(step)));
    const steps = Object.values(catalog.steps).map((step) => ({ ...step, owner: ownerOf(step, catalog) }));
    return steps.sort((a, b) => trouble(b) - trouble(a));
  }
  return searchable(visit, "steps", "Find by Step, tag, owner or Attribute", troubledFirst, noSteps(), {
    Step: (step) => titled(link(`steps/${step.id}`, step.id), step),
    Health: (step) => health(step, cluster),
    Type: (step) => [step.type, traits(step).length > 0 && h("small.muted", traits(step).join(", "))],
    Needs(step) {
      const inputs = names(step, ["required", "optional", "feed"]);
      return step.after ? [inputs, h("small", "After ", stepLinks(step.after))] : inputs;
    },
    Gives: (step) => names(step, ["output"]),
    Tags: (step) => tags(step.tags),
  });
}

export function attributesPage(visit) {
  let catalog;
  visit.follow({ ...CATALOG_CHANGES, load: async () => (catalog = await get("engine/catalog")) });
  const rows = () => Object.keys(catalog.attributes).map((id) => ({ id }));
  return searchable(visit, "attributes", "Find an Attribute", rows, noSteps(), {
    Attribute: ({ id }) => h("code", id),
    Providers: ({ id }) => providers(catalog.attributes[id].providers),
    Consumers: ({ id }) => consumers(id, catalog),
  });
}

export const providers = (ids) => (ids.length ? stepLinks(ids) : h("span.muted", "Given at the start"));

/** The Steps that take it, and the Feeds that fold it. With `provider`, only the Steps that take that one's. */
export function consumers(name, catalog, provider) {
  const feeds = Object.values(catalog.feeds).filter((feed) => feed.attributes.includes(name));
  const fromOf = (id) => {
    const attribute = catalog.steps[id].attributes[name];
    return attribute[attribute.role]?.from;
  };
  const takes = (id) => !provider || (fromOf(id)?.includes(provider) ?? true);
  const links = [
    ...catalog.attributes[name].consumers
      .filter(takes)
      .map((id) => [
        link(`steps/${id}`, id),
        !provider && fromOf(id) && h("span.muted", ` (only from ${fromOf(id).join(", ")})`),
      ]),
    ...feeds.map(({ id, space_id }) => [
      link(`feeds/${id}`, `Feed ${id}`),
      space_id && h("span.muted", ` (from the Space ${space_id})`),
    ]),
  ];
  return links.length > 0 && listed(links);
}

export const isPaused = (id, cluster) => Boolean(cluster.paused?.includes(id));
const isHeldByConnection = ({ http }, cluster) => cluster.pausedConnections.includes(http?.connection);
const lacksRunner = ({ id, type }, cluster) => type === "runner" && !runnersOf(id, cluster).length;

export function health(step, cluster) {
  const report = healthOf(step.id, cluster);
  const connection = isHeldByConnection(step, cluster) && step.http.connection;
  const paused = connection || isPaused(step.id, cluster);
  const isChecked = step.http?.health || (report && (report.status !== "unknown" || report.error));
  const runners = runnersOf(step.id, cluster).length;
  const finding = () => {
    if (step.type === "runner")
      return runners ? badge("healthy", count(runners, "runner")) : badge("attention", "No runner");
    if (isChecked) return badge(report?.status ?? "unknown");
    return step.flow ? badge("unknown") : !paused && h("span.muted", "No check");
  };
  return [
    h("span.badges", paused && badge("paused"), finding()),
    connection &&
      h("small", "Its Connection ", link("connections", connection, { find: connection }), " is paused"),
    report?.error && h("small.muted", report.error),
  ];
}
