// What a Step's Execution comes to, worked out once for each load since it may have 10,000 items.

import { duration, figure } from "../ui/words.js";

// A Step stays "completed" while it is undone, so its items have the last word.
const TELLING = ["compensate_failed", "compensating", "compensate_pending", "compensated"];
const UNSETTLED = ["pending", "active", "not_completed"];

export function summarise(id, execution) {
  const items = Object.entries(execution.work_items).map(([token, item], index) => ({
    ...item,
    token,
    number: index + 1,
  }));
  const byStatus = Map.groupBy(items, (item) => item.status);
  return {
    id,
    execution,
    items,
    byStatus,
    status: statusOf(execution, byStatus),
    progress: progressOf(execution, items),
    waits: waitsOf(execution, items),
  };
}

function statusOf({ status }, byStatus) {
  if (status === "completed") return TELLING.find((each) => byStatus.has(each)) ?? status;
  return status === "active" && byStatus.has("not_completed") && !byStatus.has("active")
    ? "not_completed"
    : status;
}

function progressOf(execution, items) {
  if (execution.carried_over) return "kept";
  if (items.length < 2) return execution.duration === undefined ? "" : duration(execution.duration);
  const settled = items.filter((item) => !UNSETTLED.includes(item.status)).length;
  return settled < items.length ? `${figure(settled)}/${figure(items.length)}` : `×${figure(items.length)}`;
}

/** The Step's own waits, and one for each kind that its items have, with how many share it. */
function waitsOf(execution, items) {
  const ofItems = items.flatMap((item) =>
    (item.waiting_for ?? []).map((wait) => ({ ...wait, error: item.error })),
  );
  const kinds = [...Map.groupBy(ofItems, (wait) => wait.kind).values()];
  return [
    ...(execution.waiting_for ?? []),
    ...kinds.map((same) => ({ ...same[0], items: items.length > 1 ? same.length : 0 })),
  ];
}

export function blamedStep(flow) {
  const id = /^step (\S+) failed: /.exec(flow.error ?? "")?.[1];
  return flow.executions[id] ? id : undefined;
}
