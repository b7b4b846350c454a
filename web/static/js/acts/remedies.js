// Cancelling, retrying and resolving: what each asks and sends, for one Flow or for many.

import { Refusal, get, newFlowId, post } from "../engine/api.js";
import { choice, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { link, warning } from "../ui/parts.js";
import { listed } from "../ui/words.js";

export const RESOLUTIONS = {
  undo: { title: "Undo it", meaning: "Call the compensation. It needs attention until that call succeeds." },
  undone: { title: "It is undone", meaning: "A person undid the work, or it never happened." },
  stands: {
    title: "It stands",
    meaning: "The work was done, and is accepted. This also dismisses a late signal or a failed fold.",
  },
  fold: { title: "Fold it", meaning: "Make a failed fold again, into the Feed as it is defined now." },
};

const KEEPING = "No compensation is called, and what has been done stands. Work in doubt is still listed.";

export const ABANDONING =
  "Work that awaits a callback fails at once, in doubt: its service may still do it, and a person may have to check.";

export const reasonField = () => textField("Reason (optional)", "reason");

/** `keeping` has any further props for the box that spares the work, or is false to leave that out. */
export const cancelFields = (keeping = {}) => [
  reasonField(),
  choice({ type: "checkbox", name: "abandon" }, "Don't wait for callbacks", ABANDONING),
  keeping && choice({ type: "checkbox", name: "keep", ...keeping }, "Undo nothing", KEEPING),
];

export const cancelBody = ({ reason, abandon, keep }) => ({
  reason: reason.trim(),
  abandon: Boolean(abandon),
  undo: !keep,
});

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

/** For many entries at once. */
export const resolveFields = (actions = Object.keys(RESOLUTIONS)) => [
  h(
    "div",
    { role: "radiogroup", "aria-label": "What became of the work" },
    [...actions].map((value) => {
      const { title, meaning } = RESOLUTIONS[value];
      return choice({ type: "radio", name: "action", value, required: true }, title, meaning);
    }),
  ),
  textField("Note (optional)", "note"),
];

export const resolveBody = ({ action, note, step_id, token, outputs, fresh_key, force }) => ({
  action,
  note: note.trim() || null,
  step_id: step_id?.trim() || null,
  token,
  outputs: outputs || undefined,
  fresh_key: fresh_key && true,
  force: force || undefined,
});

export const resolve = (id, fields) => post(`engine/flows/${id}/resolve`, resolveBody(fields));

export const stillFolded = (feeds = []) =>
  feeds.length > 0 &&
  warning("What the work gave is still counted in ", listed(feeds.map((id) => link(`feeds/${id}`, id))), ".");
