// The Triggers.

import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { stepLinks, tags } from "../ui/parts.js";
import { script } from "../ui/values.js";
import { count } from "../ui/words.js";
import { CATALOG_CHANGES, noneYet, searchable } from "./catalog.js";

const COLUMNS = {
  Trigger: ({ id }) => h("span.id", id),
  "Fires on": ({ id, webhook, events, outbox }) => [
    webhook && [h("code", `POST /hooks/${id}`), h("small.muted", `Scheme: ${webhook.scheme}`)],
    outbox && [h("code", "argyll_outbox"), h("small.muted", `In ${outbox.database}`)],
    events && h("code", events.types.join(", ")),
    events?.goals && h("small", "With the goal ", stepLinks(events.goals)),
    events?.tags && h("div", tags(events.tags)),
  ],
  "Last error": ({ id, last_error, failures, refused }) => [
    last_error && h("p.cause.wrong", last_error),
    failures && h("small", `${count(failures, "failure")} kept, for `, h("code", `argyll replay ${id}`)),
    refused && h("small.muted", `${refused.count} refused, the last because ${refused.last_reason}`),
  ],
  Script: (trigger) => trigger.script && script(trigger.script),
};

export function triggersPage(visit) {
  let triggers;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => 10_000,
    load: async () => ({ triggers } = await get("engine/triggers")),
  });
  const isWell = ({ last_error, failures }) => !last_error && !failures;
  const failingFirst = () => triggers.toSorted((a, b) => isWell(a) - isWell(b));
  const none = noneYet(
    "triggers",
    "Triggers",
    "A Trigger starts a Flow or sends a signal, for a webhook or a Flow's event.",
  );
  return searchable(visit, "triggers", "Find a Trigger", failingFirst, none, COLUMNS);
}
