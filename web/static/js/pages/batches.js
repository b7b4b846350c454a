// The batches, and one batch: how far it has come, and how its retries or undos have gone since.

import { ACTIONS, filterList } from "../acts/many-flows.js";
import { stillFolded } from "../acts/remedies.js";
import { replanResult } from "../acts/replan-many.js";
import { address, query } from "../address.js";
import { get, post } from "../engine/api.js";
import { approximate } from "../json.js";
import { h } from "../ui/dom.js";
import { inWords } from "../ui/flow-filter.js";
import { button, card, complaint, cursorLinks, empty, flowLink, heading, link, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { facts, inline } from "../ui/values.js";
import { clip, count, figure, moment } from "../ui/words.js";
import { CATALOG_CHANGES } from "./catalog.js";

const PAGE = 50;
const [OFTEN, SELDOM] = [1000, 10_000];
const STATUSES = { running: ["active", "Running"], stopped: ["stopped"], finished: ["skipped", "Finished"] };
const RETRIES = { completed: "Completed", failed: "Failed again", active: "Active" };
const UNDOS = { completed: "Undone", failed: "Not undone", active: "Being undone" };
const TONES = { completed: "good", failed: "bad", active: "busy" };
const DONE = {
  retry: "retried",
  cancel: "cancelled",
  resolve: "resolved",
  replan: "replanned",
  erase: "erased",
};

const title = ({ action, matched }) => `${ACTIONS[action].verb} ${count(matched, "Flow")}`;
const starter = ({ actor, on_behalf_of }) => actor && [actor, on_behalf_of && ` for ${on_behalf_of}`];

function progress({ action, status, matched, done, refused }) {
  const left = matched - done - refused;
  const parts = [
    `${figure(done)} of ${figure(matched)} ${DONE[action]}`,
    refused > 0 && `${figure(refused)} refused`,
    left > 0 && `${figure(left)} ${status === "running" ? "to go" : "left alone"}`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function batchesPage(visit) {
  const cursor = visit.params.get("cursor");
  let page;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => (page?.batches.some(({ status }) => status === "running") ? OFTEN : SELDOM),
    async load() {
      page = await get(`engine/batches${query({ cursor, limit: PAGE })}`);
    },
  });
  const columns = {
    Batch: (batch) => h("span.id", link(`batches/${batch.id}`, title(batch))),
    Status: ({ status }) => badge(...STATUSES[status]),
    Progress: progress,
    Filter: ({ filter }) => filter && clip(inWords(filter).join(" · "), 200),
    Started: (batch) => [moment(batch.created_at), h("small.muted", starter(batch))],
  };
  const to = (cursor) => address("batches", { cursor });
  return () => [
    heading("Batches", { above: link("flows", "Flows") }),
    h(
      "section.card",
      page.batches.length
        ? table(page.batches, columns)
        : empty("No batches yet", "Filter ", link("flows", "the Flows"), ", and act on all that match."),
      cursorLinks(page, cursor, to, ["Newest", "Older"], count(page.batches.length, "batch", "batches")),
    ),
  ];
}

export function batchPage(visit) {
  const [path, cursor] = [`engine/batches/${visit.id}`, visit.params.get("cursor")];
  let batch, page;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => (batch?.ended_at && !batch.outcomes.active ? SELDOM : OFTEN),
    async load() {
      [batch, page] = [await get(path), await get(`${path}/flows${query({ cursor, limit: PAGE })}`)];
    },
  });
  const stop = () => visit.act(() => post(`${path}/stop`));
  const to = (cursor) => address(`batches/${visit.id}`, { cursor });
  const flows = (rows) =>
    table(
      rows,
      { Flow: ({ flow_id }) => h("span.id", flowLink(flow_id)), Result: (row) => result(batch, row) },
      "plain",
    );

  return () => [
    heading(title(batch), {
      above: link("batches", "Batches"),
      below: [badge(...STATUSES[batch.status]), h("span", batch.id)],
      actions: [
        batch.action !== "erase" &&
          h("a.button", { href: address("flows", { batch: batch.id }) }, "List its Flows"),
        visit.mayOperate && batch.status === "running" && button("Stop", stop, { class: "danger" }),
      ],
    }),
    batch.error && complaint(`The engine stopped it: ${batch.error}.`),
    outcomes(batch),
    card("Progress", null, h("div.padded.stack", about(batch))),
    batch.refused > 0 &&
      card(
        batch.refused > batch.refusals.length ? `The first ${batch.refusals.length} refusals` : "Refusals",
        null,
        h("div.refusals", flows(batch.refusals)),
      ),
    page.flows.length > 0 &&
      card(
        "Flows",
        null,
        flows(page.flows),
        cursorLinks(page, cursor, to, ["First", "Next"], count(page.flows.length, "Flow")),
      ),
  ];
}

function outcomes({ action, outcomes }) {
  const tile = ([name, words]) =>
    h(
      "div.card.tile",
      { class: outcomes[name] > 0 && TONES[name] },
      h("strong", figure(outcomes[name])),
      h("span", words),
    );
  return (
    (action === "retry" || Object.values(outcomes).some(Boolean)) &&
    h(
      "section.tiles",
      { "aria-label": "Outcomes" },
      Object.entries(action === "retry" ? RETRIES : UNDOS).map(tile),
    )
  );
}

const about = (batch) => [
  h("progress", { max: batch.matched, value: batch.done + batch.refused, "aria-label": "Acted on" }),
  h("p", { role: "status" }, progress(batch)),
  facts([
    ["Filter", batch.filter && filterList(batch.filter)],
    ["Options", Object.keys(batch.options).length > 0 && inline(batch.options, 500)],
    ["Rate", `Up to ${figure(approximate(batch.rate))} a second`],
    ["Started", moment(batch.created_at)],
    ["By", starter(batch)],
    ["Ended", batch.ended_at && moment(batch.ended_at)],
  ]),
];

function result(batch, { status, error, answer }) {
  if (status === "refused") return h("span.wrong", `Refused: ${error}`);
  if (status === "pending") return h("span.muted", batch.ended_at ? "Left alone" : "Not yet");
  if (answer?.retried_by) return ["Retried as ", flowLink(answer.retried_by)];
  if (answer && batch.action === "replan") return replanResult(answer);
  if (answer && batch.action === "resolve")
    return [`Resolved ${count(answer.resolved, "entry", "entries")}`, stillFolded(answer.folded)];
  return h("span.said", DONE[batch.action]);
}
