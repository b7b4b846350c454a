// The Spaces, and the Steps of one.

import { address } from "../address.js";
import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { card, empty, heading, link, table, tags } from "../ui/parts.js";
import { facts } from "../ui/values.js";
import { count, listed } from "../ui/words.js";
import { CATALOG_CHANGES, catalogHeading, noneYet, titled } from "./catalog.js";

export function spacesPage(visit) {
  let spaces;
  visit.follow({ ...CATALOG_CHANGES, load: async () => ({ spaces } = await get("engine/spaces")) });
  const columns = {
    Space: (space) => titled(link(`spaces/${space.id}`, space.id), space),
    Selects: selection,
    Description: (space) => space.description,
  };
  const none = noneYet("spaces", "Spaces", "A Space limits a plan to some of the Steps.");
  return () => [catalogHeading("spaces"), h("section.card", spaces.length ? table(spaces, columns) : none)];
}

export function spacePage(visit) {
  const path = `engine/spaces/${visit.id}`;
  let space, steps;
  visit.follow({
    ...CATALOG_CHANGES,
    load: async () => ([space, { steps }] = await Promise.all([get(path), get(`${path}/steps`)])),
  });
  const columns = {
    Step: (step) => titled(link(`steps/${step.id}`, step.id), step),
    Type: (step) => step.type,
    Tags: (step) => tags(step.tags),
  };
  return () => [
    heading(h("span.id", space.id), {
      above: link("spaces", "Spaces"),
      below: space.name !== space.id && space.name,
      actions: h("a.button", { href: address("start", { space: space.id }) }, "Plan within this Space"),
    }),
    card(
      "About",
      null,
      h(
        "div.part",
        facts([
          ["Description", space.description],
          ["Selects", selection(space)],
        ]),
      ),
    ),
    card(
      count(steps.length, "Step"),
      null,
      steps.length
        ? table(steps, columns)
        : empty("It selects no Step", "Tag some Steps to match, or widen its selection."),
    ),
  ];
}

function selection({ selector, qbe }) {
  return selector
    ? h("code.value", selector.script)
    : listed(
        qbe.map((all) => (all.length ? tags(all) : "every Step")),
        " or ",
      );
}
