// The work in a Flow and its children that needs a person.

import { askToResolve } from "../acts/one-flow.js";
import { h } from "../ui/dom.js";
import { button, card, link, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { moment } from "../ui/words.js";

export function attentionCard(visit, flow, pager) {
  if (!flow.attention) return null;
  const resolver = (text, entry) => button(text, () => askToResolve(visit, flow, entry), { class: "small" });
  const columns = {
    Step: ({ flow_id, step_id }) =>
      flow_id === flow.id
        ? h("span.id", step_id)
        : [
            h("span.id", link(`flows/${flow_id}`, step_id, { step: step_id })),
            h("small.muted", "in a child Flow"),
          ],
    Work: ({ kind }) => badge(kind),
    Error: ({ error, trying_until }) => [
      h("p.cause", error),
      trying_until && h("small.muted", "The engine keeps trying until ", moment(trying_until)),
    ],
    "Receipt token": ({ token }) => h("code.muted", token),
    "": visit.mayOperate && ((entry) => resolver("Resolve…", entry)),
  };
  return h(
    "div.urgent",
    card(
      "Needs attention",
      visit.mayOperate && flow.attention.length > 1 && resolver("Resolve all…"),
      table(pager.slice(flow.attention), columns),
      pager.controls(),
    ),
  );
}
