// The live workers and runners, and what they depend on.

import { get, readHealth } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { card, empty, link, remark, stepLinks, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { count, figure, fromNow } from "../ui/words.js";
import { HEALTH_CHANGES, catalogHeading } from "./catalog.js";

const having = ({ health }, status) =>
  Object.entries(health).filter(([, report]) => report.status === status);

const COLUMNS = {
  Worker: ({ id }) => h("span.id", id),
  "Last seen": ({ last_seen }) => fromNow(last_seen),
  Healthy: (node) => count(having(node, "healthy").length, "Step"),
  Unhealthy(node) {
    const lines = having(node, "unhealthy").map(([id, { error }]) =>
      h("div", link(`steps/${id}`, id), h("span.muted", " ", error)),
    );
    return lines.length > 0 && lines;
  },
};

const RUNNER_COLUMNS = {
  Runner: ({ id }) => h("span.id", id),
  "Last seen": ({ last_seen }) => fromNow(last_seen),
  "Working on": ({ holding }) => count(holding, "item"),
  Steps: ({ steps }) => steps?.length > 0 && stepLinks(steps),
};

export function workersPage(visit) {
  let nodes, runners, details;
  visit.follow({
    ...HEALTH_CHANGES,
    poll: () => 5000,
    async load() {
      details = await readHealth();
      ({ nodes, runners } = details.postgres ? await get("engine/cluster") : { nodes: {}, runners: [] });
    },
  });
  const tile = (title, content) => h("div.card.padded", h("h3", title), content);
  const none = empty(
    "No worker is running",
    "Flows wait until one is. Start one with ",
    h("code", "argyll worker"),
    ".",
  );
  const unknown = empty("Postgres does not answer", "Workers report to it, so nothing is known of them.");
  const noRunner = remark("None is live. Steps of the type runner wait for ", h("code", "argyll work"), ".");
  return () => {
    const workers = Object.entries(nodes).map(([id, node]) => ({ id, ...node }));
    return [
      catalogHeading("workers"),
      h(
        "div.tiles",
        tile("Workers", details.postgres ? `${workers.length} live` : badge("unknown")),
        tile("Runners", details.postgres ? `${figure(runners.length)} live` : badge("unknown")),
        tile("Postgres", badge(details.postgres ? "healthy" : "unhealthy")),
        tile("Redis", badge(details.redis ? "healthy" : "unhealthy")),
        tile(
          "Last beat",
          details.last_beat ? fromNow(details.last_beat) : details.postgres ? "Not heard" : badge("unknown"),
        ),
      ),
      h("section.card", workers.length ? table(workers, COLUMNS) : details.postgres ? none : unknown),
      details.postgres && card("Runners", null, runners.length ? table(runners, RUNNER_COLUMNS) : noRunner),
    ];
  };
}
