// The Feeds, with their live values.

import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { Pager, empty, heading, link, table } from "../ui/parts.js";
import { brief } from "../ui/values.js";
import { moment } from "../ui/words.js";
import { titled } from "./catalog.js";

const PAGE = 20;

const COLUMNS = {
  Feed: ({ feed }) => titled(link(`feeds/${feed.id}`, feed.id), feed),
  Value: ({ state }) => h("code.value", brief(state.value)),
  Since: ({ state }) => (state.last_updated ? moment(state.last_updated) : h("span.muted", "The start")),
  Folds: ({ feed }) => h("code", feed.attributes.join(", ")),
};

export const aggregateOf = (state) => ["feed", `${state.id}:${state.version}`];

export function feedsPage(visit) {
  const pager = new Pager(PAGE, () => visit.refresh());
  let rows = [];
  const watched = () => rows.map(({ state }) => aggregateOf(state));

  visit.follow({
    topic: () => ({ aggregate_ids: [["catalog"], ...watched()] }),
    poll: () => 60_000,
    async load() {
      const before = String(watched());
      const { feeds } = await get("engine/feeds");
      rows = await Promise.all(pager.slice(feeds).map(({ id }) => get(`engine/feeds/${id}`)));
      if (String(watched()) !== before) visit.refresh();
    },
  });

  const none = empty(
    "No Feeds yet",
    "A Feed folds Steps' outputs into one live value. Register one with ",
    h("code", "POST /engine/feeds"),
    ".",
  );
  return () => [
    heading("Feeds"),
    h("section.card", rows.length ? table(rows, COLUMNS) : none, pager.controls()),
  ];
}
