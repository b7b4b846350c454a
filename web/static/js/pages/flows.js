// The list of Flows.

import { address } from "../address.js";
import { post } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { button, empty, flowLink, heading, link, search, table } from "../ui/parts.js";
import { badge, wordFor } from "../ui/status.js";
import { clip, count, moment } from "../ui/words.js";

const PAGE = 50;
const STATUSES = ["active", "completed", "failed"];

export function flowsPage(visit) {
  const { params } = visit;
  const filter = {
    status: STATUSES.find((status) => status === params.get("status")) ?? "",
    tag: params.getAll("tag").filter(Boolean),
    id: params.get("id") ?? "",
  };
  let cursor = params.get("cursor");
  let page;

  visit.follow({
    topic: () => ({ event_types: ["flow_started", "flow_failed", "flow_deactivated"] }),
    poll: () => 10_000,
    async load() {
      const statuses = filter.status ? [filter.status] : [];
      const query = { statuses, tags: filter.tag, id_prefix: filter.id.trim(), limit: PAGE, cursor };
      page = await post("engine/flows/query", query);
    },
  });

  function narrow(change) {
    Object.assign(filter, change);
    cursor = null;
    visit.remember(filter);
    visit.refresh();
    visit.draw();
  }

  return () => [
    heading("Flows", {
      actions: visit.mayOperate && h("a.button.primary", { href: address("start") }, "Start a Flow"),
    }),
    filters(filter, narrow),
    h(
      "section.card",
      page.flows.length
        ? flowTable(page.flows, (tag) => narrow(withTag(filter, tag)))
        : noFlows(filter, cursor, visit),
      (cursor || page.has_more) && pages(filter, cursor, page),
    ),
  ];
}

const withTag = (filter, tag) => ({ tag: [...new Set([...filter.tag, tag])] });

function filters(filter, narrow) {
  function onsubmit(event) {
    event.preventDefault();
    const tag = event.target.elements.tag.value.trim();
    event.target.reset();
    if (tag) narrow(withTag(filter, tag));
  }
  const choice = (status) =>
    button(status ? wordFor(status) : "All", () => narrow({ status }), {
      "aria-pressed": filter.status === status,
    });
  const chip = (tag) =>
    button(`${tag} ×`, () => narrow({ tag: filter.tag.filter((other) => other !== tag) }), {
      class: "tag",
      "aria-label": `Remove the tag ${tag}`,
    });
  return h(
    "div.filters",
    { role: "search" },
    h("div.segments", { role: "group", "aria-label": "Status" }, ["", ...STATUSES].map(choice)),
    search("Id starts with", filter.id, (id) => narrow({ id })),
    h(
      "form",
      { onsubmit },
      h("input", { name: "tag", "aria-label": "Tag", placeholder: "Tag, then Enter", autocomplete: "off" }),
    ),
    filter.tag.map(chip),
  );
}

function flowTable(flows, onTag) {
  const tagButton = (tag) =>
    button(tag, () => onTag(tag), { class: "tag", title: "Show the Flows with this tag" });
  const columns = {
    Status: (flow) => badge(flow.status),
    Flow: (flow) => h("span.id", flowLink(flow.id)),
    Started: (flow) => moment(flow.timestamp),
    Tags: (flow) => h("span.tags", flow.tags.map(tagButton)),
    Error: (flow) => h("span.muted.one-line", { title: flow.error }, clip(flow.error ?? "", 300)),
  };
  return table(flows, columns, "flows");
}

function noFlows(filter, cursor, visit) {
  if (cursor || filter.status || filter.id || filter.tag.length) {
    return empty("No Flow matches", link("flows", "Clear the filter"), " to see them all.");
  }
  const advice = visit.mayOperate
    ? [link("start", "Start a Flow"), " here, or with "]
    : "An operator starts one with ";
  return empty("No Flows yet", advice, h("code", "POST /engine/flows"), ". It will appear here as it runs.");
}

function pages(filter, cursor, page) {
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span", count(page.count, "Flow"), " on this page"),
    cursor && h("a.button", { href: address("flows", filter) }, "Newest"),
    page.has_more &&
      h("a.button", { href: address("flows", { ...filter, cursor: page.next_cursor }) }, "Older"),
  );
}
