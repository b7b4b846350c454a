// What to do next, while there is no Flow at all.

import { address } from "../address.js";
import { h } from "../ui/dom.js";
import { card, link } from "../ui/parts.js";
import { count } from "../ui/words.js";

export function beginningCard(visit, steps) {
  const code = (text) => h("code", text);
  const start = visit.mayOperate ? "Start a Flow" : "Plan a Flow";
  const advice = steps
    ? [
        h("p", "The catalog has ", link("steps", count(steps, "Step")), ", and there is no Flow yet."),
        h("p", "Pick a goal and give its inputs here, or run ", code("argyll run GOAL"), "."),
        h("div", h("a.button.primary", { href: address("start") }, start)),
      ]
    : [
        h("p", "There is no Step yet. A Flow is planned from Steps, so those come first."),
        h("p", "For Steps in Python, run ", code("argyll work MODULE"), "."),
        h("p", "For Steps in YAML, run ", code("argyll apply FILE"), "."),
        h("p", "Or try the example shop, with ", code("argyll dev --example"), "."),
      ];
  return card("What to do next", null, h("div.part.stack", advice));
}
