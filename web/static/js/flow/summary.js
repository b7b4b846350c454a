// What a Step's Execution comes to, worked out once for each load since it may have 10,000 items.

import { typeOf } from "../json.js";
import { brief } from "../ui/values.js";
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

export function summarise(id, execution, definition) {
  const { repeat } = definition.flow ?? {};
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
    definition,
    itemWord: repeat ? "Pass" : "Item",
    items,
    byStatus,
    status: execution.phase,
    progress: progressOf(execution, items, repeat),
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

function progressOf(execution, items, repeat) {
  if (execution.carried_over) return "carried";
  if (repeat && items.length) return `pass ${figure(items.length)}`;
  if (items.length === 1 && !items[0].isSettled && "progress" in items[0]) return brief(items[0].progress);
  if (items.length < 2) return execution.duration === undefined ? "" : duration(execution.duration);
  const settled = items.filter((item) => item.isSettled).length;
  return settled < items.length ? `${figure(settled)}/${figure(items.length)}` : `×${figure(items.length)}`;
}

/** The Step's own waits, and one for each kind that its items have, with how many share it. */
function waitsOf(execution, items) {
  const ofItems = items.flatMap((item) => (item.waiting_for ?? []).map((wait) => ({ ...wait, item })));
  const kinds = [...Map.groupBy(ofItems, (wait) => wait.kind).values()];
  return [...(execution.waiting_for ?? []), ...kinds.map((same) => ({ ...same[0], items: same.length }))];
}

/** An item's inputs. If they are too long for a line, only the parts that not all of its `peers` share. */
export function tellApart({ inputs }, peers) {
  const isLong = brief(inputs).endsWith("…");
  return isLong
    ? unshared(
        inputs,
        peers.map((peer) => peer.inputs),
      )
    : inputs;
}

function unshared(own, all) {
  if (![own, ...all].every((each) => typeOf(each) === "object")) return own;
  const differs = (name) => all.some((each) => JSON.stringify(each[name]) !== JSON.stringify(own[name]));
  const names = Object.keys(own).filter(differs);
  const part = (name) =>
    unshared(
      own[name],
      all.map((each) => each[name]),
    );
  return names.length ? Object.fromEntries(names.map((name) => [name, part(name)])) : own;
}
