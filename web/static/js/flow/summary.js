// What a Step's Execution comes to, worked out once for each load since it may have 10,000 items.

import { duration, figure } from "../ui/words.js";

const UNDOING = ["compensate_failed", "compensating", "compensate_pending", "compensated"];
const UNSETTLED = ["pending", "active", "not_completed"];
const WAITING_FOR = {
  signal: "waiting",
  timer: "waiting",
  follow: "following",
  paused: "paused",
  exclusive: "queued",
};

export const isUndoing = (status) => UNDOING.includes(status);

export function summarise(id, execution) {
  const items = Object.entries(execution.work_items).map(([token, item], index) => ({
    ...item,
    status: statusOfItem(item),
    isSettled: !UNSETTLED.includes(item.status),
    token,
    number: index + 1,
  }));
  const byStatus = Map.groupBy(items, (item) => item.status);
  return {
    id,
    execution,
    items,
    byStatus,
    status: execution.phase,
    progress: progressOf(execution, items),
    waits: waitsOf(execution, items),
  };
}

function statusOfItem({ status, in_doubt, code, started_at, waiting_for }) {
  if (UNSETTLED.includes(status)) return WAITING_FOR[waiting_for?.[0].kind] ?? status;
  if (status !== "failed") return status;
  if (in_doubt) return "in_doubt";
  // The engine calls these failed, though no service has refused them.
  if (code === "stopped") return started_at ? "stopped" : "not_called";
  return status;
}

function progressOf(execution, items) {
  if (execution.carried_over) return "carried";
  if (items.length < 2) return execution.duration === undefined ? "" : duration(execution.duration);
  const settled = items.filter((item) => item.isSettled).length;
  return settled < items.length ? `${figure(settled)}/${figure(items.length)}` : `×${figure(items.length)}`;
}

/** The Step's own waits, and one for each kind that its items have, with how many share it. */
function waitsOf(execution, items) {
  const ofItems = items.flatMap(({ waiting_for = [], error, token }) =>
    waiting_for.map((wait) => ({ ...wait, error, token })),
  );
  const kinds = [...Map.groupBy(ofItems, (wait) => wait.kind).values()];
  return [
    ...(execution.waiting_for ?? []),
    ...kinds.map((same) => ({ ...same[0], items: items.length > 1 ? same.length : 0 })),
  ];
}
