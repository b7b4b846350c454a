// One Feed, or one key of it: its value, its latest history and its failed folds.

import { query } from "../address.js";
import { get } from "../engine/api.js";
import { difference } from "../feed/changes.js";
import { KeyedValues } from "../feed/keys.js";
import { FeedLog, aggregateOf } from "../feed/log.js";
import { approximate, parse, typeOf } from "../json.js";
import { h } from "../ui/dom.js";
import { button, card, heading, link, remark, table } from "../ui/parts.js";
import { plot } from "../ui/plot.js";
import { facts, script, value } from "../ui/values.js";
import { clip, count, listed, moment } from "../ui/words.js";

const PAGE = 10;

const isNumber = (json) => typeOf(json) === "number";
// Each event holds the whole value, so fewer are read when that may be large.
const reachFor = (json) => (isNumber(json) ? 500 : 50);

const ERASED = h("span.muted", "Erased with its Flow");
const ORIGIN = {
  When: ({ timestamp }) => moment(timestamp),
  From: ({ data: { flow_id, step_id, erased } }) => [
    h("span.id", erased ? flow_id : link(`flows/${flow_id}`, clip(flow_id, 60), { step: step_id })),
    h("small.muted", step_id),
  ],
};
const CHANGES = {
  ...ORIGIN,
  Change({ data, before }) {
    if ("value" in data) return difference(before, data.value);
    return data.erased ? ERASED : h("span.muted", `${count(data.value_bytes, "byte")}, not kept`);
  },
};
const FAILURES = {
  ...ORIGIN,
  Outputs: ({ data }) => data.outputs && value(data.outputs),
  Error: ({ data }) => (data.erased ? ERASED : h("p.cause", data.error)),
};

export function feedPage(visit) {
  const key = visit.params.get("key");
  const [changePager, failurePager] = [visit.pager("changes", PAGE), visit.pager("failures", PAGE)];
  const keyed = new KeyedValues(visit);
  let feed, state, log;
  const hasValue = () => "value" in state;

  visit.follow({
    topic: () =>
      state
        ? { aggregate_ids: [aggregateOf(state), ...keyed.aggregates], include_state: true }
        : { aggregate_ids: [["catalog"]] },
    poll: () => (state && !hasValue() ? 3000 : 10_000), // a new key has an aggregate of its own
    async load(states) {
      const found = await get(`engine/feeds/${visit.id}${query({ key })}`);
      if (!("value" in found.state)) await keyed.load(found.state, states);
      ({ feed, state } = found);
      if (state.version !== log?.state.version) {
        log = new FeedLog(state, reachFor(state.value));
        visit.refresh();
      } else if (states) {
        await log.catchUp(states);
      }
    },
  });

  function lookFurther() {
    log.reach *= 4;
    visit.refresh();
  }

  return () => {
    const seed = log.events?.[0]?.sequence === 0 ? parse(feed.value) : undefined;
    const changes = log.ofType("feed_folded")?.map((event, index, all) => ({
      ...event,
      before: index > 0 ? all[index - 1].data.value : seed,
    }));
    const failures = log.ofType("feed_fold_failed");
    const scope = log.first > 0 && `In the latest ${count(log.events.length, "event")}`;
    const tools = scope && [h("span.muted", scope), button("Look further back", lookFurther)];
    const noFailure = scope ? `${scope}, no fold failed.` : "No fold has failed.";
    const noChange = `It changes when a Step gives ${feed.attributes.join(" or ")}.`;
    return [
      heading(h("span.id", key ?? feed.id), {
        above: listed(
          [link("feeds", "Feeds"), key && link(`feeds/${feed.id}`, feed.id)].filter(Boolean),
          " / ",
        ),
        below: [feed.name !== feed.id && h("span", feed.name), h("span", feed.description)],
      }),
      hasValue() ? card("Value", tools, current(state, seed, changes ?? [])) : keyed.view(),
      h(
        "div.columns",
        h(
          "div.stack",
          h(
            "div",
            { class: failures?.length > 0 && "urgent" },
            hasValue()
              ? history("Failed folds", failures, FAILURES, failurePager, noFailure)
              : history(
                  "Folds with no key",
                  failures,
                  FAILURES,
                  failurePager,
                  "None. A key's own failed folds are on its page.",
                ),
          ),
          hasValue() && history("Changes", changes, CHANGES, changePager, noChange),
        ),
        card("Definition", null, h("div.part", definition(feed, state))),
      ),
    ];
  };
}

function current(state, seed, changes) {
  const all = [
    { json: seed },
    ...changes.map(({ timestamp, data }) => ({ x: Date.parse(timestamp), json: data.value })),
  ];
  const points = all
    .filter(({ json }) => isNumber(json))
    .map(({ x, json }) => ({ x, y: approximate(json), text: JSON.stringify(json) }))
    .filter(({ y }) => Number.isFinite(y));
  return h(
    "div.part.stack",
    h(
      "div",
      h(
        "output",
        { "aria-label": "Current value", class: isNumber(state.value) && "large" },
        value(state.value),
      ),
      h(
        "small.muted",
        state.last_updated
          ? ["Since ", moment(state.last_updated)]
          : "Its first value: nothing has changed it yet",
      ),
    ),
    isNumber(state.value) && points.some(({ x }) => x) && plot(points),
  );
}

function history(title, events, columns, pager, none) {
  if (!events) return card(title, null, remark("Loading…"));
  const shown = pager.slice(events.toReversed());
  return card(title, null, shown.length ? table(shown, columns) : remark(none), pager.controls());
}

function definition(feed, state) {
  return facts([
    ["Folds", h("code", feed.attributes.join(", "))],
    ["For each", feed.key && h("code", feed.key)],
    ["With", script(feed.fold)],
    ["First value", value(parse(feed.value))],
    ["Space", feed.space_id && link(`spaces/${feed.space_id}`, feed.space_id)],
    ["Version", h("code", state.version)],
  ]);
}
