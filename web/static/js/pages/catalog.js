// What the catalog's pages share.

import { address } from "../address.js";
import { h } from "../ui/dom.js";
import { empty, heading, search, table } from "../ui/parts.js";

const PAGE = 50;
const TABS = {
  steps: "Steps",
  attributes: "Attributes",
  connections: "Connections",
  spaces: "Spaces",
  schedules: "Schedules",
  triggers: "Triggers",
  workers: "Workers",
};

export const CATALOG_CHANGES = { topic: () => ({ aggregate_ids: [["catalog"]] }), poll: () => 60_000 };
export const HEALTH_CHANGES = {
  topic: () => ({ aggregate_ids: [["catalog"], ["cluster"]] }),
  poll: () => 15_000,
};

export function catalogHeading(current, tools) {
  const tabs = Object.entries(TABS).map(([path, text]) =>
    h("a", { href: address(path), "aria-current": path === current ? "page" : null }, text),
  );
  return [heading("Catalog"), h("div.tabs", h("nav", { "aria-label": "Catalog" }, tabs), tools)];
}

export function matching(definitions, text) {
  const wanted = text.trim().toLowerCase();
  return definitions.filter(({ id, name = "", owner = "", tags = [], attributes = {} }) =>
    [id, name, owner, ...tags, ...Object.keys(attributes)].some((each) =>
      each.toLowerCase().includes(wanted),
    ),
  );
}

/** The view of a tab that is one table of `rows()`, with a search and pages. */
export function searchable(visit, tab, label, rows, none, columns) {
  const pager = visit.pager(tab, PAGE);
  let wanted = visit.params.get("find") ?? "";
  const find = (text) => {
    [wanted, pager.number] = [text, 0];
    visit.remember({ find: text });
    visit.draw();
  };
  return () => {
    const found = pager.slice(matching(rows(), wanted));
    const instead = wanted ? empty("Nothing matches", "Try fewer letters.") : none;
    return [
      catalogHeading(tab, search(label, wanted, find)),
      h("section.card", found.length ? table(found, columns) : instead, pager.controls()),
    ];
  };
}

export const noneYet = (path, plural, purpose) =>
  empty(`No ${plural} yet`, purpose, " Register one with ", h("code", `POST /engine/${path}`), ".");

export const ownedBy = (owner) => owner && h("small.muted", `Owner: ${owner}`);

export const titled = (link, { id, name, owner }) => [
  h("span.id", link),
  name !== id && h("small.muted", name),
  ownedBy(owner),
];

export function noSteps() {
  const [route, example] = [h("code", "POST /engine/steps"), h("code", "argyll dev --example")];
  return empty("No Steps yet", "Register one with ", route, ", or try the example shop with ", example, ".");
}
