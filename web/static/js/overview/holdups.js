// What is unhealthy or paused, and the work that queues for that or any other reason.

import { pauseButton } from "../acts/pause.js";
import { unhealthySteps } from "../engine/health.js";
import { h } from "../ui/dom.js";
import { card, flowLink, link, remark } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { clip, count, duration, listed } from "../ui/words.js";

const MOST_SHOWN = 12;
const AWAITED = {
  paused: "it to be resumed",
  health: "it to be healthy",
  slot: "a slot",
  connection: "a turn under its limits",
  worker: "a worker",
  exclusive: "a turn",
};

export function holdupsCard(visit, { cluster, connections, figures }) {
  const holdups = gather(cluster, connections, figures.queues);
  const rest = holdups.length - MOST_SHOWN;
  return card(
    "Unhealthy, paused or queued",
    null,
    holdups.length
      ? h(
          "ul",
          holdups.slice(0, MOST_SHOWN).map((each) => holdup(visit, each)),
        )
      : remark("Nothing is unhealthy or paused, and no work is held up."),
    rest > 0 && h("p.pager", link("steps", `and ${rest} more`)),
  );
}

/** One for each Step or Connection that has anything to tell, and one for exclusive keys. */
function gather(cluster, connections, queues) {
  const found = new Map();
  const of = (kind, id) => {
    if (!found.has(`${kind}/${id}`)) found.set(`${kind}/${id}`, { kind, id, queues: [] });
    return found.get(`${kind}/${id}`);
  };
  for (const [id, report] of unhealthySteps(cluster)) of("steps", id).report = report;
  for (const id of cluster.paused ?? []) of("steps", id).isPaused = true;
  for (const { id, paused } of connections) if (paused) of("connections", id).isPaused = true;
  for (const queue of queues) {
    const place = queue.connection_id ? of("connections", queue.connection_id) : of("steps", queue.step_id);
    place.queues.push(queue);
  }
  return [...found.values()];
}

function holdup(visit, { kind, id, report, isPaused, queues }) {
  const title =
    kind === "steps" ? link(`steps/${id}`, id) : link("connections", `Connection ${id}`, { find: id });
  return h(
    "li.part",
    { key: `${kind}/${id}` },
    h(
      "div.spread.centred",
      h("strong", id ? title : "Exclusive keys"),
      h(
        "span.actions",
        report && badge("unhealthy"),
        isPaused && [badge("paused"), pauseButton(visit, kind, id, true, { class: "small" })],
        !report && !isPaused && badge("queued"),
      ),
    ),
    report?.error && h("small.muted", report.error),
    queues.map(line),
  );
}

function line({ kind, count: size, since, flows }) {
  const who =
    kind === "exclusive" ? count(size, "Flow waits", "Flows wait") : count(size, "item waits", "items wait");
  const first = listed(flows.map((id) => flowLink(id, clip(id, 24))));
  return [
    h("div", `${who} for ${AWAITED[kind] ?? kind}`),
    h("small.muted", `For up to ${duration(Date.now() - Date.parse(since))}. Oldest: `, first),
  ];
}
