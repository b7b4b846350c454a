// What an outage looks like before any Flow has given up: calls that are retried, and rollbacks that last.

import { pauseButton } from "../acts/pause.js";
import { h } from "../ui/dom.js";
import { card, link, table } from "../ui/parts.js";
import { age, count } from "../ui/words.js";
import { errorOf } from "./failures.js";
import { oldest } from "./holdups.js";

const PAGE = 10;
const USUAL_ROLLBACK = 60_000;

export function retryingCard(visit, found) {
  const groups = retries(visit, found, "invoke");
  return groups && h("div.urgent", card("Being retried", null, groups));
}

export function rollbacksCard(visit, found) {
  const [{ rollbacks }, groups] = [found.figures, retries(visit, found, "compensate")];
  if (!rollbacks && !groups) return null;
  const isStuck = groups || Date.now() - Date.parse(rollbacks.since) > USUAL_ROLLBACK;
  const summary = ({ count: size, since, flows }) =>
    h(
      "p.part",
      link("flows", count(size, "Flow is rolling back", "Flows are rolling back"), {
        status: "active",
        failed_since: since,
      }),
      `, the oldest for ${age(since)}.`,
      oldest(flows),
    );
  return h(
    "div",
    { class: isStuck && "urgent" },
    card(isStuck ? "Stuck rollbacks" : "Rollbacks", null, rollbacks && summary(rollbacks), groups),
  );
}

function retries(visit, { figures, cluster }, action) {
  const groups = figures.retrying.filter((each) => each.action === action);
  const pager = visit.pager(action, PAGE);
  const columns = {
    [action === "invoke" ? "Step" : "Undo of"]: ({ step_id }) =>
      h("span.id", link(`steps/${step_id}`, step_id)),
    "Latest error": errorOf,
    Failing: ({ count: size, since, flows }) => [
      `${count(size, "item")}, the oldest for ${age(since)}`,
      oldest(flows),
    ],
    "":
      visit.mayOperate &&
      (({ step_id }) =>
        pauseButton(visit, "steps", step_id, cluster.paused?.includes(step_id), { class: "small" })),
  };
  return groups.length > 0 && [table(pager.slice(groups), columns), pager.controls()];
}
