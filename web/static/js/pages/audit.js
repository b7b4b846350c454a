// The audit log: who did what, newest first.

import { ID, address, query } from "../address.js";
import { get, unless } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { timeField } from "../ui/flow-filter.js";
import { cursorLinks, empty, heading, link, search, select, table } from "../ui/parts.js";
import { count, moment } from "../ui/words.js";
import { FLOW_CHANGES } from "./flows.js";

const PAGE = 50;
const FILTERS = ["actor", "action", "target", "since", "until"];
const ACTIONS = `answer backfill batch cancel create delete erase pause replan replay resolve resume retry
  reveal settle update`.split(/\s+/);
const PAGE_OF = new Map([
  ["flow", "flows"],
  ["batch", "batches"],
  ["step", "steps"],
  ["feed", "feeds"],
  ["trigger", "triggers"],
  ["space", "spaces"],
]);

const COLUMNS = {
  When: ({ at }) => moment(at),
  Who: ({ actor, on_behalf_of }) => [actor, on_behalf_of && h("small.muted", `for ${on_behalf_of}`)],
  Action: ({ action }) => action,
  Target: ({ target }) => {
    const [, kind, id] = /^(.*?)\/(.*)$/s.exec(target) ?? [];
    return PAGE_OF.has(kind) && ID.test(id) ? link(`${PAGE_OF.get(kind)}/${id}`, target) : target;
  },
  Note: ({ note }) => note,
};

export function auditPage(visit) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, visit.params.get(name) ?? ""]));
  let cursor = visit.params.get("cursor");
  let page;

  visit.follow({
    ...FLOW_CHANGES,
    rest: 3000,
    poll: () => 5000,
    async load() {
      const asked = {
        ...filter,
        actor: filter.actor.trim(),
        target: filter.target.trim(),
        cursor,
        limit: PAGE,
      };
      const refused = ({ message }) => ({ entries: [], mistake: message });
      page = await get(`engine/audit${query(asked)}`).catch(unless(400, refused));
    },
  });

  const narrow = (name) => (text) => {
    [filter[name], cursor] = [text, null];
    visit.remember(filter);
    visit.refresh();
    visit.draw();
  };
  const field = (label, control) => h("label.field", label, control);
  const actions = [["", "Any"], ...ACTIONS.map((action) => [action, action])];
  const none = () =>
    Object.values(filter).some(Boolean)
      ? empty("No entry matches", page.mistake ?? "A name and a target must be given whole.")
      : empty("Nothing is recorded yet", "Each change that a person or a program makes is listed here.");
  const to = (cursor) => address("audit", { ...filter, cursor });

  return () => [
    heading("Audit log"),
    h(
      "div.card.padded.more-filters",
      { role: "search" },
      field("Who", search("Who", filter.actor, narrow("actor"), "A person's or a token's name")),
      field("Action", select("Action", actions, filter.action, narrow("action"))),
      field("Target", search("Target", filter.target, narrow("target"), "flow/order-17")),
      timeField("From", filter.since, narrow("since")),
      timeField("Before", filter.until, narrow("until")),
    ),
    h(
      "section.card",
      page.entries.length ? table(page.entries, COLUMNS, "narrow") : none(),
      cursorLinks(page, cursor, to, ["Newest", "Older"], count(page.entries.length, "entry", "entries")),
    ),
  ];
}
