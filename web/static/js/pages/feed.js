// One Feed: its value, its latest history and its failed folds.

import { get } from "../engine/api.js";
import { approximate, typeOf } from "../json.js";
import { h } from "../ui/dom.js";
import { Pager, button, card, flowLink, heading, link, table } from "../ui/parts.js";
import { plot } from "../ui/plot.js";
import { brief, facts, value } from "../ui/values.js";
import { count, moment } from "../ui/words.js";
import { aggregateOf } from "./feeds.js";

const PAGE = 10;
// Each event holds the whole value, so fewer are read when that may be large.
const reachFor = (json) => (typeOf(json) === "number" ? 500 : 50);

const CHANGES = {
  When: ({ timestamp }) => moment(timestamp),
  Value: ({ data }) =>
    "value" in data
      ? h("code.value", brief(data.value, 120))
      : h("span.muted", `${count(data.value_bytes, "byte")}, not kept`),
};
const FAILURES = {
  When: ({ timestamp }) => moment(timestamp),
  From: ({ data }) => [h("span.id", flowLink(data.flow_id)), h("small.muted", data.step_id)],
  Outputs: ({ data }) => value(data.outputs),
  Error: ({ data }) => h("p.cause", data.error),
};

export function feedPage(visit) {
  const path = `engine/feeds/${visit.id}`;
  const [changePager, failurePager] = [new Pager(PAGE, visit.draw), new Pager(PAGE, visit.draw)];
  let feed, state;
  let [events, first, reach] = [null, 0, 0]; // no events until the log has been read

  visit.follow({
    topic: () =>
      state ? { aggregate_ids: [aggregateOf(state)], include_state: true } : { aggregate_ids: [["catalog"]] },
    poll: () => 10_000,
    async load(states) {
      const version = state?.version;
      ({ feed, state } = await get(path));
      if (state.version !== version) {
        [events, first, reach] = [null, 0, reachFor(state.value)];
        visit.refresh();
      } else if (states) {
        await readUpTo(states[0]?.sequence ?? 0);
      }
    },
  });

  /** Only the subscription tells where the log ends. */
  async function readUpTo(end) {
    const start = Math.max(0, end - reach);
    const kept = !events || start < first ? [] : events.filter((event) => event.sequence >= start);
    const from = kept.length ? kept.at(-1).sequence + 1 : start;
    const fresh = from < end ? (await get(`${path}/events?from=${from}&limit=${end - from}`)).events : [];
    [events, first] = [[...kept, ...fresh], start];
  }

  function lookFurther() {
    reach *= 4;
    visit.refresh();
  }

  return () => {
    const [changes, failures] = ["feed_folded", "feed_fold_failed"].map((type) =>
      events?.filter((event) => event.type === type),
    );
    const scope = first > 0 && `In the latest ${count(events.length, "event")}`;
    return [
      heading(h("span.id", feed.id), {
        above: link("feeds", "Feeds"),
        below: [feed.name !== feed.id && h("span", feed.name), h("span", feed.description)],
      }),
      card(
        "Value",
        scope && [h("span.muted", scope), button("Look further back", lookFurther)],
        current(state, changes ?? []),
      ),
      h(
        "div.columns",
        h(
          "div.stack",
          log(
            "Failed folds",
            failures,
            FAILURES,
            failurePager,
            scope ? `${scope}, no fold failed.` : "No fold has failed.",
          ),
          log(
            "Changes",
            changes,
            CHANGES,
            changePager,
            `It changes when a Step gives ${feed.attributes.join(" or ")}.`,
          ),
        ),
        card("Definition", null, h("div.part", definition(feed, state))),
      ),
    ];
  };
}

function current(state, changes) {
  const isNumber = (json) => typeOf(json) === "number";
  const points = changes
    .filter(({ data }) => isNumber(data.value))
    .map(({ timestamp, data }) => ({
      x: Date.parse(timestamp),
      y: approximate(data.value),
      text: JSON.stringify(data.value),
    }))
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
    isNumber(state.value) && points.length > 0 && plot(points),
  );
}

function log(title, events, columns, pager, none) {
  if (!events) return card(title, null, h("p.padded.muted", "Loading…"));
  const shown = pager.slice(events.toReversed());
  return card(
    title,
    null,
    shown.length ? table(shown, columns, "folds") : h("p.padded.muted", none),
    pager.controls(),
  );
}

function definition(feed, state) {
  return facts([
    ["Folds", h("code", feed.attributes.join(", "))],
    ["With", h("pre.value", feed.fold.script)],
    ["Language", feed.fold.language],
    ["First value", h("code.value", feed.value)],
    ["Space", feed.space_id && link(`spaces/${feed.space_id}`, feed.space_id)],
    ["Version", h("code", state.version)],
  ]);
}
