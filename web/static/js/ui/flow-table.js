// Flows as lists show them.

import { h } from "./dom.js";
import { flowLink, table } from "./parts.js";
import { badge } from "./status.js";
import { clip, moment } from "./words.js";

const STATUS_OF_PHASE = { working: "active", done: "completed", undoing: "rolling_back", failed: "failed" };

export const listedStatus = ({ phase, code }) =>
  phase === "failed" && code === "cancelled" ? "cancelled" : STATUS_OF_PHASE[phase];

export function retriedAs({ retried_by }, statuses) {
  const status = statuses.of(retried_by);
  return ["Retried as ", flowLink(retried_by), " ", status && badge(status)];
}

/** `statuses` knows those of the Flows' retries. Without `drawTag` there is no column of tags. */
export function flowTable(flows, statuses, drawTag) {
  const columns = {
    Flow: (flow) => h("span.id", flowLink(flow.id)),
    Status: (flow) =>
      h(
        "span.badges",
        badge(listedStatus(flow)),
        flow.overdue && badge("waiting", "Overdue"),
        flow.attention > 0 && badge("attention"),
      ),
    Started: (flow) => moment(flow.timestamp),
    Error: (flow) =>
      flow.error && [
        h("span.muted.two-lines", { title: flow.error }, h("code", flow.code), " ", clip(flow.error, 300)),
        flow.retried_by && retriedAs(flow, statuses),
      ],
    Tags: drawTag && ((flow) => flow.tags.length > 0 && h("span.tags", flow.tags.map(drawTag))),
  };
  return table(flows, columns, drawTag ? "flows plain" : "plain");
}
