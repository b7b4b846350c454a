// What the catalog's pages share.

import { address } from "../address.js";
import { h } from "../ui/dom.js";
import { empty, heading } from "../ui/parts.js";

const TABS = {
  steps: "Steps",
  attributes: "Attributes",
  spaces: "Spaces",
  schedules: "Schedules",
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
  return definitions.filter(({ id, name = "", tags = [] }) =>
    [id, name, ...tags].some((each) => each.toLowerCase().includes(wanted)),
  );
}

export const titled = (link, { id, name }) => [h("span.id", link), name !== id && h("small.muted", name)];

export function noSteps() {
  const [route, example] = [h("code", "POST /engine/steps"), h("code", "argyll dev --example")];
  return empty("No Steps yet", "Register one with ", route, ", or try the example shop with ", example, ".");
}
