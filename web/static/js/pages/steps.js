// The Steps, and the Attributes that join them.

import { get } from "../engine/api.js";
import { healthOf, unhealthySteps } from "../engine/health.js";
import { h } from "../ui/dom.js";
import { link, stepLinks, tags } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { clip, listed } from "../ui/words.js";
import { CATALOG_CHANGES, HEALTH_CHANGES, noSteps, searchable, titled } from "./catalog.js";

export const readWithHealth = () => Promise.all([get("engine/catalog"), get("engine/cluster")]);

export function stepsPage(visit) {
  let catalog, cluster;
  visit.follow({ ...HEALTH_CHANGES, load: async () => ([catalog, cluster] = await readWithHealth()) });
  const names = (step, roles) => {
    const found = Object.keys(step.attributes).filter((name) => roles.includes(step.attributes[name].role));
    return found.length > 0 && h("code", clip(found.join(", "), 160));
  };
  function troubledFirst() {
    const unhealthy = unhealthySteps(cluster);
    const trouble = ({ id }) => (unhealthy.has(id) ? 2 : Number(isPaused(id, cluster)));
    return Object.values(catalog.steps).sort((a, b) => trouble(b) - trouble(a));
  }
  return searchable(visit, "steps", "Find by Step, tag or Attribute", troubledFirst, noSteps(), {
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
  const rows = () => Object.keys(catalog.attributes).map((id) => ({ id }));
  return searchable(visit, "attributes", "Find an Attribute", rows, noSteps(), {
    Attribute: ({ id }) => h("code", id),
    Providers: ({ id }) => providers(catalog.attributes[id].providers),
    Consumers: ({ id }) => consumers(id, catalog),
  });
}

export const providers = (ids) => (ids.length ? stepLinks(ids) : h("span.muted", "Given at the start"));

/** The Steps that take it, and the Feeds that fold it. */
export function consumers(name, catalog) {
  const feeds = Object.values(catalog.feeds).filter((feed) => feed.attributes.includes(name));
  const links = [
    ...catalog.attributes[name].consumers.map((id) => link(`steps/${id}`, id)),
    ...feeds.map(({ id, space_id }) => [
      link(`feeds/${id}`, `Feed ${id}`),
      space_id && h("span.muted", ` (from the Space ${space_id})`),
    ]),
  ];
  return links.length > 0 && listed(links);
}

export const isPaused = (id, cluster) => Boolean(cluster.paused?.includes(id));

export function health(step, cluster) {
  const [report, paused] = [healthOf(step.id, cluster), isPaused(step.id, cluster)];
  const isChecked = report || step.http?.health;
  return [
    h(
      "span.badges",
      paused && badge("paused"),
      isChecked ? badge(report?.status ?? "unknown") : !paused && h("span.muted", "No check"),
    ),
    report?.error && h("small.muted", report.error),
  ];
}
