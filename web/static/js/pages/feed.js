// One Feed, or one key of it: its value, its latest history and its failed folds.

import { query } from "../address.js";
import { get } from "../engine/api.js";
import { difference, topicOf } from "../feed/changes.js";
import { failedKeys } from "../feed/failing.js";
import { KeyedValues } from "../feed/keys.js";
import { approximate, parse, typeOf } from "../json.js";
import { h } from "../ui/dom.js";
import { button, card, heading, link, remark, table, warning } from "../ui/parts.js";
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
const changeColumns = (opened) => ({
  ...ORIGIN,
  Change({ sequence, data, before }) {
    const ontoggle = ({ target }) => opened[target.open ? "add" : "delete"](sequence);
    if ("value" in data)
      return difference(before, data.value, { key: sequence, open: opened.has(sequence), ontoggle });
    return data.erased ? ERASED : h("span.muted", `${count(data.value_bytes, "byte")}, not kept`);
  },
});
const FAILURES = {
  ...ORIGIN,
  Outputs: ({ data }) => data.outputs && value(data.outputs),
  Error: ({ data }) => (data.erased ? ERASED : h("p.cause", data.error)),
};

export function feedPage(visit) {
  const key = visit.params.get("key");
  const columns = changeColumns(visit.kept("changes opened", new Set()));
  const [changePager, failurePager] = [visit.pager("changes", PAGE), visit.pager("failures", PAGE)];
  const keyed = new KeyedValues(visit);
  const view = visit.kept("history", { widened: 1 });
  let feed, state, owner, log;
  const hasValue = () => "value" in state;
  const topic = () => topicOf(state ? [state, ...keyed.states] : []);

  visit.follow({
    topic,
    poll: () => (state && !hasValue() ? 3000 : 10_000), // a new key has an aggregate of its own
    async load() {
      const [before, path] = [JSON.stringify(topic()), `engine/feeds/${visit.id}`];
      const found = await get(`${path}${query({ key })}`);
      if (!("value" in found.state)) await keyed.load(found.state);
      // The events are all read anew, since erasing a Flow or forgetting a key changes old ones.
      const from = Math.max(0, found.next_sequence - view.widened * reachFor(found.state.value));
      const limit = found.next_sequence - from;
      const { events } = limit ? await get(`${path}/events${query({ key, from, limit })}`) : { events: [] };
      [{ feed, state, owner }, log] = [found, { events, first: from }];
      if (JSON.stringify(topic()) !== before) visit.refresh();
    },
  });

  function lookFurther() {
    view.widened *= 4;
    visit.refresh();
  }

  return () => {
    const ofType = (type) => log.events.filter((event) => event.type === type);
    const seed = log.events[0]?.sequence === 0 ? parse(feed.value) : undefined;
    const changes = ofType("feed_folded").map((event, index, all) => ({
      ...event,
      before: index > 0 ? all[index - 1].data.value : seed,
    }));
    const failures = ofType("feed_fold_failed");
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
      state.failed_keys &&
        warning("Folds have failed lately in ", failedKeys(feed.id, state.failed_keys), "."),
      hasValue() ? card("Value", tools, current(state, seed, changes)) : keyed.view(),
      h(
        "div.columns",
        h(
          "div.stack",
          h(
            "div",
            { class: failures.length > 0 && "urgent" },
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
          hasValue() && history("Changes", changes, columns, changePager, noChange),
        ),
        card("Definition", null, h("div.part", definition(feed, state, owner))),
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
  const shown = pager.slice(events.toReversed());
  return card(title, null, shown.length ? table(shown, columns) : remark(none), pager.controls());
}

function definition(feed, state, owner) {
  return facts([
    ["Folds", h("code", feed.attributes.join(", "))],
    ["For each", feed.key && h("code", feed.key)],
    ["With", script(feed.fold)],
    ["First value", value(parse(feed.value))],
    ["Space", feed.space_id && link(`spaces/${feed.space_id}`, feed.space_id)],
    ["Owner", owner],
    ["Version", h("code", state.version)],
  ]);
}
