// The Work Items that wait for a signal, oldest first.

import { answerButton } from "../acts/answer.js";
import { ID, address, query } from "../address.js";
import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { cursorLinks, empty, heading, link, search, table } from "../ui/parts.js";
import { inline } from "../ui/values.js";
import { clip, count, fromNow } from "../ui/words.js";
import { FLOW_CHANGES } from "./flows.js";

const PAGE = 25;

export function waitsPage(visit) {
  const filter = { signal: visit.params.get("signal") ?? "", key: visit.params.get("key") ?? "" };
  let cursor = visit.params.get("cursor");
  let page;

  visit.follow({
    ...FLOW_CHANGES,
    poll: () => 5000,
    async load() {
      const signal = filter.signal.trim();
      const isName = !signal || ID.test(signal);
      page = isName
        ? await get(`engine/waits${query({ ...filter, signal, cursor, limit: PAGE })}`)
        : { waits: [] };
    },
  });

  const field = (label, name) =>
    search(label, filter[name], (text) => {
      [filter[name], cursor] = [text, null];
      visit.remember(filter);
      visit.refresh();
    });
  const none = () =>
    filter.signal || filter.key
      ? empty("No wait matches", "A signal's name and its key must be given whole.")
      : empty(
          "Nothing waits for a signal",
          "A Step of ",
          h("code", "type: wait"),
          " is listed here until it gets one.",
        );
  const to = (cursor) => address("waits", { ...filter, cursor });

  return () => [
    heading("Waits"),
    h("div.filters", { role: "search" }, field("Signal", "signal"), field("Key", "key")),
    h(
      "section.card",
      page.waits.length ? waitTable(visit, page.waits) : none(),
      cursorLinks(page, cursor, to, ["Oldest", "Newer"], count(page.waits.length, "wait")),
    ),
  ];
}

export function waitTable(visit, waits, { isBrief } = {}) {
  const columns = {
    Flow: ({ flow_id, step_id }) => [
      h("span.id", link(`flows/${flow_id}`, clip(flow_id, 60), { step: step_id })),
      h("small.muted", step_id),
    ],
    Signal: !isBrief && (({ signal, key }) => [signal, h("small.muted", clip(key, 100))]),
    Inputs: !isBrief && (({ inputs }) => inline(inputs, 160)),
    Assignee: !isBrief && waits.some(({ assignee }) => assignee) && (({ assignee }) => assignee),
    Since: ({ since }) => fromNow(since),
    Ends: !isBrief && (({ until }) => until && fromNow(until)),
    "":
      waits.some((wait) => visit.mayAnswer(wait)) &&
      ((wait) => answerButton(visit, wait) || (isBrief && wait.assignee && h("small.muted", `For ${wait.assignee}`))),
  };
  return table(waits, columns, isBrief && "narrow");
}
