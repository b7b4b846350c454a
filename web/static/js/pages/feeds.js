// The Feeds, with their live values.

import { get } from "../engine/api.js";
import { LIST_REACH, failing } from "../feed/failing.js";
import { FeedLog, aggregateOf } from "../feed/log.js";
import { h } from "../ui/dom.js";
import { heading, link, table } from "../ui/parts.js";
import { inline } from "../ui/values.js";
import { moment } from "../ui/words.js";
import { noneYet, titled } from "./catalog.js";

const PAGE = 20;

const COLUMNS = {
  Feed: ({ feed }) => titled(link(`feeds/${feed.id}`, feed.id), feed),
  Value: ({ feed, state }) =>
    feed.key ? link(`feeds/${feed.id}`, `One for each ${feed.key}`) : inline(state.value),
  Since: ({ feed, state }) =>
    !feed.key && (state.last_updated ? moment(state.last_updated) : h("span.muted", "The start")),
  Folds: ({ feed, log }) => [h("code", feed.attributes.join(", ")), failing(log)],
};

export function feedsPage(visit) {
  const pager = visit.pager("feeds", PAGE, () => visit.refresh());
  const logs = new Map();
  let rows = [];
  const watched = () => rows.map(({ state }) => aggregateOf(state));

  function withLog({ feed, state }) {
    const [, name] = aggregateOf(state);
    if (!logs.has(name)) logs.set(name, new FeedLog(state, LIST_REACH));
    return { feed, state, log: logs.get(name) };
  }

  visit.follow({
    topic: () =>
      rows.length ? { aggregate_ids: watched(), include_state: true } : { aggregate_ids: [["catalog"]] },
    poll: () => 10_000,
    async load(states) {
      const before = String(watched());
      const { feeds } = await get("engine/feeds");
      rows = (await Promise.all(pager.slice(feeds).map(({ id }) => get(`engine/feeds/${id}`)))).map(withLog);
      if (String(watched()) !== before) visit.refresh();
      else if (states) await Promise.all(rows.map(({ log }) => log.catchUp(states)));
    },
  });

  const none = noneYet("feeds", "Feeds", "A Feed folds Steps' outputs into one live value.");
  return () => [
    heading("Feeds"),
    h("section.card", rows.length ? table(rows, COLUMNS) : none, pager.controls()),
  ];
}
