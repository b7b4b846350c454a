// The live workers, and what they depend on.

import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { empty, link, nothing, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { count, fromNow } from "../ui/words.js";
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
    return lines.length ? lines : nothing();
  },
};

export function workersPage(visit) {
  let nodes, details;
  visit.follow({
    ...HEALTH_CHANGES,
    poll: () => 5000,
    load: async () => ([{ nodes }, { details }] = await Promise.all([get("engine/cluster"), get("health")])),
  });
  const tile = (title, content) => h("div.card.padded", h("h3", title), content);
  const none = empty(
    "No worker is running",
    "Flows wait until one is. Start one with ",
    h("code", "argyll worker"),
    ".",
  );
  return () => {
    const workers = Object.entries(nodes).map(([id, node]) => ({ id, ...node }));
    return [
      catalogHeading("workers"),
      h(
        "div.tiles",
        tile("Workers", `${workers.length} live`),
        tile("Postgres", badge(details.postgres ? "healthy" : "unhealthy")),
        tile("Redis", badge(details.redis ? "healthy" : "unhealthy")),
        tile("Last beat", details.last_beat ? fromNow(details.last_beat) : "Not heard"),
      ),
      h("section.card", workers.length ? table(workers, COLUMNS) : none),
    ];
  };
}
