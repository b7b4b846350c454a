// The list of Flows.

import { bulkButtons } from "../acts/many-flows.js";
import { address } from "../address.js";
import { unless } from "../engine/api.js";
import { Statuses, filterIn, isNarrowed, readPage } from "../engine/search.js";
import { h } from "../ui/dom.js";
import { filterBar, withTag } from "../ui/flow-filter.js";
import { flowTable } from "../ui/flow-table.js";
import { button, cursorLinks, empty, heading, link } from "../ui/parts.js";
import { count } from "../ui/words.js";

const PAGE = 50;

export const FLOW_CHANGES = {
  topic: () => ({
    event_types: [
      "flow_started",
      "flow_failed",
      "flow_overdue",
      "flow_deactivated",
      "attention_needed",
      "attention_resolved",
    ],
  }),
  poll: () => 10_000,
};

export function flowsPage(visit) {
  const [filter, statuses] = [filterIn(visit.params), new Statuses()];
  const more = visit.kept("more filters", { isOpen: false });
  let cursor = visit.params.get("cursor");
  let page;

  visit.follow({
    ...FLOW_CHANGES,
    async load(_, show) {
      const refused = ({ message }) => ({ flows: [], mistake: message });
      page = await readPage(filter, PAGE, cursor).catch(unless(400, refused));
      show();
      await statuses.load(page.flows.map((flow) => flow.retried_by));
    },
  });

  function narrow(change) {
    Object.assign(filter, change);
    cursor = null;
    visit.remember(filter);
    visit.refresh();
    visit.draw();
  }

  function actions() {
    if (!visit.mayOperate) return null;
    if (!isNarrowed(filter)) return h("a.button.primary", { href: address("start") }, "Start a Flow");
    return page.flows.length > 0 && bulkButtons(visit, filter);
  }

  const drawTag = (tag) =>
    button(tag, () => narrow(withTag(filter, tag)), { class: "tag", title: "Show the Flows with this tag" });
  const to = (cursor) => address("flows", { ...filter, cursor });

  return () => [
    heading("Flows", { actions: [h("a.button", { href: address("batches") }, "Batches"), actions()] }),
    filterBar(filter, narrow, more, visit.draw),
    h(
      "section.card",
      page.flows.length
        ? flowTable(page.flows, statuses, drawTag)
        : noFlows(page, filter, cursor, visit),
      cursorLinks(page, cursor, to, ["Newest", "Older"], count(page.flows.length, "Flow")),
    ),
  ];
}

function noFlows(page, filter, cursor, visit) {
  const clear = link("flows", "Clear the filter");
  if (page.mistake) return empty("This filter can't be used", page.mistake, ". ", clear, ".");
  const hint = filter.search && "A search finds a whole id, a tag, or a value that is indexed. ";
  if (cursor || isNarrowed(filter)) return empty("No Flow matches", hint, clear, " to see them all.");
  const advice = visit.mayOperate
    ? [link("start", "Start a Flow"), " here, or with "]
    : "An operator starts one with ";
  return empty("No Flows yet", advice, h("code", "POST /engine/flows"), ". It will appear here as it runs.");
}
