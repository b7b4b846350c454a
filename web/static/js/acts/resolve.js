// Resolving the work of one Flow: an entry of attention, or all of them.

import { Refusal, get } from "../engine/api.js";
import { describeOutputs, planOf } from "../flow/inputs.js";
import { Dialog, choice, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Form } from "../ui/form.js";
import { badge } from "../ui/status.js";
import { facts, named } from "../ui/values.js";
import { count, moment } from "../ui/words.js";
import { RESOLUTIONS, resolve, resolveFields, stillFolded } from "./remedies.js";

const ABOUT_WORK = ["in_doubt", "not_undone", "kept"];
const NOTHING_DONE = {
  fold: "Nothing was folded. If the fold failed again, its entry has the new error.",
  undo: "Nothing was changed: this work has no compensation, is being undone, or is resolved.",
};
const FRESH_KEY =
  "The provider takes it for a new request. First make sure that the earlier one undid nothing.";

const sentFacts = ({ sent }) => [
  [sent?.action === "compensate" ? "Undo sent" : "Sent", sent && h("code", sent.call)],
  ["Key", sent && h("code", sent.key)],
  ["First at", sent?.at && moment(sent.at)],
];

export function askToResolve(visit, flow, entry) {
  const form = new Form(visit.draw);
  const lacksOutputs = ABOUT_WORK.includes(entry.kind) && !Object.keys(entry.outputs ?? {}).length;
  let chosen = null;
  const needs = (what) => chosen?.needs?.includes(what);
  const outputs = () =>
    ["undo", "stands"].includes(chosen?.action) && (lacksOutputs || needs("outputs"))
      ? describeOutputs(planOf(flow, entry.flow_id).steps[entry.step_id])
      : [];
  const option = (each) => {
    const onchange = () => {
      chosen = each;
      visit.draw();
    };
    const { title, meaning } = RESOLUTIONS[each.action];
    const radio = { type: "radio", name: "action", value: each.action, required: true, onchange };
    return choice(
      radio,
      each.needs?.includes("force") ? "Undo it elsewhere" : title,
      each.text ? `${each.text}.` : meaning,
    );
  };
  const content = () => ({
    title: `Resolve the work of ${entry.step_id}`,
    body: [
      h(
        "section.quoted",
        { "aria-label": "The work" },
        facts([
          [badge(entry.kind), h("p.cause", entry.error)],
          ...sentFacts(entry),
          ["Inputs", entry.inputs && named(entry.inputs)],
          ["Outputs", entry.outputs && named(entry.outputs)],
        ]),
      ),
      h("div", { role: "radiogroup", "aria-label": "What became of the work" }, entry.choices?.map(option)),
      outputs().length > 0 &&
        h(
          "div",
          h("h3", `What the provider has${needs("outputs") ? ", which the undo needs" : " (optional)"}`),
          form.view(outputs()),
        ),
      chosen?.action === "undo" &&
        entry.sent?.action === "compensate" &&
        choice(
          { type: "checkbox", name: "fresh_key", required: needs("fresh_key") },
          "Use a fresh key",
          FRESH_KEY,
        ),
      textField("Note (optional)", "note"),
    ],
    confirm: "Resolve",
  });
  new Dialog(visit, content, (fields) => {
    const mistakes = form.check(outputs());
    if (mistakes) throw new Refusal(400, mistakes);
    const found = form.values(outputs());
    const which = { step_id: entry.step_id, token: entry.token };
    return send(visit, entry.flow_id, {
      ...fields,
      ...which,
      force: needs("force"),
      outputs: Object.keys(found).length > 0 && found,
    });
  });
}

export function askToResolveAll(visit, flow) {
  const actions = new Set(flow.attention.flatMap(({ choices = [] }) => choices.map(({ action }) => action)));
  const content = () => ({
    title: `Resolve all ${count(flow.attention.length, "Work Item")}`,
    body: [h("p.muted", "Work that the action does not fit stays listed."), resolveFields(actions)],
    confirm: "Resolve",
  });
  new Dialog(visit, content, async (fields) => {
    await insistOnSameWork(flow);
    await send(visit, flow.id, fields);
  });
}

async function send(visit, flowId, fields) {
  const { resolved, folded } = await resolve(flowId, fields);
  if (!resolved)
    throw new Refusal(
      409,
      NOTHING_DONE[fields.action] ?? "Nothing was changed: this work no longer needs attention.",
    );
  visit.notice = stillFolded(folded);
}

/** A rollback that is still going on can add entries, which the user has not looked into. */
async function insistOnSameWork({ id, attention }) {
  const name = ({ flow_id, token }) => `${flow_id} ${token}`;
  const seen = new Set(attention.map(name));
  const { attention: now = [] } = await get(`engine/flows/${id}`);
  if (!now.every((entry) => seen.has(name(entry))))
    throw new Refusal(409, "Nothing was changed: more work needs attention now. Close this and look again.");
}
