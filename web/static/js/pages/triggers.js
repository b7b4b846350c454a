// The Triggers, and what one of them has failed at or refused.

import { address, query } from "../address.js";
import { get, post } from "../engine/api.js";
import { Dialog, STAY } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import {
  button,
  card,
  cursorLinks,
  flowLink,
  heading,
  link,
  remark,
  stepLinks,
  table,
  tags,
} from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { facts, script } from "../ui/values.js";
import { clip, count, figure, fromNow, moment } from "../ui/words.js";
import { CATALOG_CHANGES, noneYet, ownedBy, searchable } from "./catalog.js";

const PAGE = 25;
const LONGEST_PAGE = 1000;
const IN_A_REQUEST = 20; // so that even a slow script answers in time
const CHANGES = { ...CATALOG_CHANGES, poll: () => 5000 };

const firesOn = ({ id, webhook, events, outbox }) => [
  webhook && [h("code", `POST /hooks/${id}`), h("small.muted", `Scheme: ${webhook.scheme}`)],
  outbox && [h("code", "argyll_outbox"), h("small.muted", `In ${outbox.database}`)],
  events && h("code", events.types.join(", ")),
  events?.goals && h("small", "With the goal ", stepLinks(events.goals)),
  events?.tags && h("div", tags(events.tags)),
];

const COLUMNS = {
  Trigger: ({ id, owner }) => [h("span.id", link(`triggers/${id}`, id)), ownedBy(owner)],
  "Fires on": firesOn,
  Failed: ({ id, failures }) =>
    failures && link(`triggers/${id}`, badge("failed", count(failures, "failure"))),
  Refused: ({ refused }) =>
    refused && [
      count(refused.count, "delivery", "deliveries"),
      h("small.muted", "Last ", fromNow(refused.last_at)),
    ],
  "Last error": ({ last_error }) => last_error && h("p.cause.wrong", last_error),
};

export function triggersPage(visit) {
  let triggers;
  visit.follow({ ...CHANGES, load: async () => ({ triggers } = await get("engine/triggers")) });
  const isWell = ({ last_error, failures }) => !last_error && !failures;
  const failingFirst = () => triggers.toSorted((a, b) => isWell(a) - isWell(b));
  const none = noneYet(
    "triggers",
    "Triggers",
    "A Trigger starts a Flow or sends a signal, for a webhook or a Flow's event.",
  );
  return searchable(visit, "triggers", "Find a Trigger", failingFirst, none, COLUMNS);
}

export function triggerPage(visit) {
  const [path, cursor] = [`engine/triggers/${visit.id}`, visit.params.get("cursor")];
  let trigger, page;
  visit.follow({
    ...CHANGES,
    load: async () =>
      ([trigger, page] = await Promise.all([
        get(path),
        get(`${path}/failures${query({ cursor, limit: PAGE })}`),
      ])),
  });
  const replayer = (text, only, props) =>
    visit.mayOperate && button(text, () => askToReplay(visit, path, trigger, only), props);
  const columns = {
    When: ({ at }) => moment(at),
    Id: ({ id, flow_id }) => [
      h("code", { title: id }, clip(id, 12)),
      flow_id && h("small", "About ", flowLink(flow_id, clip(flow_id, 60))),
    ],
    Error: ({ error }) => h("p.cause", error),
    "": visit.mayOperate && (({ id }) => replayer("Replay…", id, { class: "small" })),
  };
  const to = (cursor) => address(`triggers/${visit.id}`, { cursor });
  return () => [
    heading(h("span.id", trigger.id), { above: link("triggers", "Triggers") }),
    h(
      "div.columns",
      h(
        "div.stack",
        h(
          "div",
          { class: trigger.failures && "urgent" },
          card(
            "Failed",
            trigger.failures && [
              h("span.muted", `${figure(trigger.failures)} kept`),
              replayer("Replay all…"),
            ],
            page.count
              ? table(page.failures, columns)
              : remark(`No ${cursor ? "later " : ""}failure is kept.`),
            cursorLinks(page, cursor, to, ["Oldest", "Later"], count(page.count, "failure")),
          ),
        ),
        trigger.webhook && card("Refused", null, refusals(trigger.refused)),
      ),
      card(
        "About",
        null,
        h(
          "div.part",
          facts([
            ["Fires on", firesOn(trigger)],
            ["Owner", trigger.owner],
            ["Last error", trigger.last_error && h("p.cause.wrong", trigger.last_error)],
            ["Script", trigger.script && script(trigger.script)],
          ]),
        ),
      ),
    ),
  ];
}

function refusals(refused) {
  if (!refused) return remark("No delivery has been refused.");
  return h(
    "div.part.stack",
    facts([
      ["Deliveries", figure(refused.count)],
      ["The last", [moment(refused.last_at), " (", fromNow(refused.last_at), ")"]],
      ["Because", refused.last_reason],
    ]),
    h("p.muted", "A refused delivery is not kept, so only its sender can send it again."),
  );
}

/** Of the failure with the id `only`, or else of all that are kept. A repeat has no second effect. */
function askToReplay(visit, path, trigger, only) {
  const sums = { replayed: 0, failed: 0 };
  let isDone = false;
  const title = `Replay ${count(only ? 1 : trigger.failures, "failure")} of ${trigger.id}?`;
  const outcome = () =>
    h("p", { role: "status" }, `${figure(sums.replayed)} replayed, ${figure(sums.failed)} failed again.`);
  const content = () =>
    isDone
      ? { title, body: outcome(), dismiss: "Close" }
      : {
          title,
          body: [
            h(
              "p.muted",
              "Each runs again with today's script. One that fails again is kept, with its new error.",
            ),
            sums.replayed + sums.failed > 0 && outcome(),
          ],
          confirm: "Replay",
        };
  new Dialog(visit, content, async () => {
    const ids = only ? [only] : await idsOfFailures(path);
    sums.failed = 0; // those are among the ids again, if an earlier try got no answer
    for (let first = 0; first < ids.length; first += IN_A_REQUEST) {
      const answer = await post(`${path}/replay`, { ids: ids.slice(first, first + IN_A_REQUEST) });
      sums.replayed += answer.replayed;
      sums.failed += answer.failed;
      visit.draw();
    }
    isDone = true;
    visit.refresh();
    return STAY;
  });
}

async function idsOfFailures(path, cursor) {
  const page = await get(`${path}/failures${query({ cursor, limit: LONGEST_PAGE })}`);
  const later = page.has_more ? await idsOfFailures(path, page.next_cursor) : [];
  return [...page.failures.map(({ id }) => id), ...later];
}
