// The Feeds, with their live values.

import { get } from "../engine/api.js";
import { topicOf } from "../feed/changes.js";
import { failing } from "../feed/failing.js";
import { h } from "../ui/dom.js";
import { heading, link, table } from "../ui/parts.js";
import { value } from "../ui/values.js";
import { moment } from "../ui/words.js";
import { noneYet, titled } from "./catalog.js";

const PAGE = 20;

const COLUMNS = {
  Feed: ({ feed, owner }) => titled(link(`feeds/${feed.id}`, feed.id), { ...feed, owner }),
  Value: ({ feed, state }) =>
    feed.key ? link(`feeds/${feed.id}`, `One for each ${feed.key}`) : value(state.value),
  Since: ({ feed, state }) =>
    !feed.key && (state.last_updated ? moment(state.last_updated) : h("span.muted", "The start")),
  Folds: ({ feed, state }) => [h("code", feed.attributes.join(", ")), failing(state)],
};

export function feedsPage(visit) {
  const pager = visit.pager("feeds", PAGE, () => visit.refresh());
  let rows = [];
  const topic = () => topicOf(rows.map(({ state }) => state));

  visit.follow({
    topic,
    poll: () => 5000, // each key has an aggregate of its own
    async load() {
      const before = JSON.stringify(topic());
      const { feeds } = await get("engine/feeds");
      rows = await Promise.all(pager.slice(feeds).map(({ id }) => get(`engine/feeds/${id}`)));
      if (JSON.stringify(topic()) !== before) visit.refresh();
    },
  });

  const none = noneYet("feeds", "Feeds", "A Feed folds Steps' outputs into one live value.");
  return () => [
    heading("Feeds"),
    h("section.card", rows.length ? table(rows, COLUMNS) : none, pager.controls()),
  ];
}
