// The work in a Flow and its children that needs a person.

import { askToResolve, askToResolveAll } from "../acts/resolve.js";
import { h } from "../ui/dom.js";
import { button, card, link, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { inline } from "../ui/values.js";
import { moment } from "../ui/words.js";
import { tellApart } from "./summary.js";

export function attentionCard(visit, flow, pager) {
  if (!flow.attention) return null;
  const entries = pager.slice(flow.attention);
  const inputsOf = (entry) =>
    tellApart(
      entry,
      entries.filter(({ step_id }) => step_id === entry.step_id),
    );
  const small = (text, onclick) => button(text, onclick, { class: "small" });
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
    Inputs: (entry) => Object.keys(entry.inputs ?? {}).length > 0 && inline(inputsOf(entry), 200),
    Sent: ({ sent, token }) => [
      sent && h("code", sent.call),
      h("small.muted", h("code", sent?.key ?? token)),
    ],
    "": visit.mayOperate && ((entry) => small("Resolve…", () => askToResolve(visit, flow, entry))),
  };
  return h(
    "div.urgent",
    card(
      "Needs attention",
      visit.mayOperate &&
        flow.attention.length > 1 &&
        small("Resolve all…", () => askToResolveAll(visit, flow)),
      table(entries, columns, "narrow"),
      pager.controls(),
    ),
  );
}
