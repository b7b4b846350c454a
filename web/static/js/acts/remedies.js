// Cancelling, retrying and resolving: what each asks and sends, for one Flow or for many.

import { Refusal, get, newFlowId, post } from "../engine/api.js";
import { choice, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { link, warning } from "../ui/parts.js";
import { listed } from "../ui/words.js";

const RESOLUTIONS = [
  ["undo", "Undo it", "Call the compensation. It needs attention until that call succeeds."],
  ["undone", "It is undone", "A person undid the work, or it never happened."],
  ["stands", "It stands", "The work was done, and is accepted. This also dismisses a late signal or a failed fold."],
  ["fold", "Fold it", "Make a failed fold again, into the Feed as it is defined now."],
];
const ACTIONS_FOR = { late_signal: ["stands"], not_folded: ["fold", "stands"] };

const fits = (action, { kind }) => (ACTIONS_FOR[kind] ?? ["undo", "undone", "stands"]).includes(action);

export const ABANDONING =
  "Work that awaits a callback fails at once, in doubt: its service may still do it, and a person may have to check.";

export const reasonField = () => textField("Reason (optional)", "reason");

export const cancelFields = () => [
  reasonField(),
  choice({ type: "checkbox", name: "abandon" }, "Don't wait for callbacks", ABANDONING),
];

export const cancelBody = ({ reason, abandon }) => ({ reason: reason.trim(), abandon: Boolean(abandon) });

export const cancel = (id, fields) => post(`engine/flows/${id}/cancel`, cancelBody(fields));

/** The same request again gets the same id, so that asking twice makes one retry. */
export function retrier() {
  const ids = new Map();
  return async (id, inputs) => {
    const request = JSON.stringify([id, inputs]);
    if (!ids.has(request)) ids.set(request, newFlowId());
    // If someone else's retry has failed by now, the engine would retry that one.
    const { retried_by } = await get(`engine/flows/${id}`);
    if (retried_by && retried_by !== ids.get(request))
      throw new Refusal(409, `This Flow has been retried already, as ${retried_by}.`);
    return post(`engine/flows/${id}/retry`, { id: ids.get(request), inputs });
  };
}

/** With entries, it offers only the actions that fit one of them. */
export const resolveFields = (entries) => [
  h(
    "div",
    { role: "radiogroup", "aria-label": "What became of the work" },
    RESOLUTIONS.filter(([action]) => entries?.some((entry) => fits(action, entry)) ?? true).map(([value, ...words]) =>
      choice({ type: "radio", name: "action", value, required: true }, ...words),
    ),
  ),
  textField("Note (optional)", "note"),
];

export const resolveBody = ({ action, note, step_id, token }) => ({
  action,
  note: note.trim() || null,
  step_id: step_id?.trim() || null,
  token,
});

export const resolve = (id, fields) => post(`engine/flows/${id}/resolve`, resolveBody(fields));

export const stillFolded = (feeds = []) =>
  feeds.length > 0 &&
  warning("What the work gave is still counted in ", listed(feeds.map((id) => link(`feeds/${id}`, id))), ".");
