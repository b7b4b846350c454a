// What is unhealthy or paused, the work that queues for any reason, and the Flows that were never started.

import { backfillButton } from "../acts/backfill.js";
import { pauseButton } from "../acts/pause.js";
import { runnersOf, unhealthySteps } from "../engine/health.js";
import { isAmiss, lateTicks } from "../pages/schedules.js";
import { h } from "../ui/dom.js";
import { card, flowLink, link, remark } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { age, clip, count, listed } from "../ui/words.js";

const MOST_SHOWN = 12;
const AWAITED = {
  paused: "it to be resumed",
  health: "it to be healthy",
  slot: "a slot",
  connection: "a turn under its limits",
  rate: "a turn under its rate",
  worker: "a worker",
  runner: "a runner",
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
          holdups.slice(0, MOST_SHOWN).map((each) => holdup(visit, each, cluster)),
        )
      : remark("Nothing is unhealthy, paused or queued."),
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

function holdup(visit, { kind, id, report, isPaused, queues }, cluster) {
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
    queues.some((each) => each.kind === "runner") &&
      !runnersOf(id, cluster).length &&
      h("div", badge("attention", "No live runner has this Step")),
  );
}

function line({ kind, count: size, since, flows }) {
  const who =
    kind === "exclusive" ? count(size, "Flow waits", "Flows wait") : count(size, "item waits", "items wait");
  return [h("div", `${who} for ${AWAITED[kind] ?? kind}, the oldest for ${age(since)}`), oldest(flows)];
}

export const oldest = (flows) =>
  h("small.muted", "Oldest: ", listed(flows.map((id) => flowLink(id, clip(id, 24)))));

/** Null if every schedule and every Trigger has done its work. */
export function unstartedCard(visit, { schedules, triggers }) {
  const row = (title, action, ...content) =>
    h("li.part", h("div.spread.centred", h("strong", title), action), content);
  const rows = [
    ...triggers
      .filter(({ failures, outbox, last_error }) => failures || (outbox && last_error))
      .map(({ id, failures, last_error }) =>
        row(
          link(`triggers/${id}`, `Trigger ${id}`),
          badge("failed", failures ? count(failures, "failure") : "Failing"),
          last_error && h("small.muted", clip(last_error, 200)),
        ),
      ),
    ...schedules
      .filter(isAmiss)
      .map((each) =>
        row(link("schedules", `Schedule ${each.id}`), backfillButton(visit, each), lateTicks(each)),
      ),
  ];
  const rest = rows.length - MOST_SHOWN;
  return (
    rows.length > 0 &&
    h(
      "div.urgent",
      card(
        "Triggers and schedules",
        null,
        h("ul", rows.slice(0, MOST_SHOWN)),
        rest > 0 && remark(`and ${rest} more`),
      ),
    )
  );
}
