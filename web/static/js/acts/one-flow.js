// The buttons of a Flow's page.

import { Refusal, get } from "../engine/api.js";
import { describeInput, givenValues, optionalNames, sensitiveNames } from "../flow/inputs.js";
import { Dialog, STAY } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { textFor } from "../ui/fields.js";
import { Form } from "../ui/form.js";
import { button } from "../ui/parts.js";
import { CONCEALED, named } from "../ui/values.js";
import { count } from "../ui/words.js";
import { ABANDONING, cancel, cancelFields, reasonField, retrier } from "./remedies.js";
import { askToReplan } from "./replan-one.js";

const CAN_BE_ABANDONED = ["callback", "follow", "child"];
const OTHERS = {
  name: "others",
  label: "Other inputs",
  type: "object",
  note: "Optional: values for names that are not listed here",
};

export class Actions {
  #retry = retrier();

  constructor(visit) {
    this.visit = visit;
  }

  buttons(flow, steps) {
    const { visit } = this;
    const mayReveal = visit.isAdmin && concealedNames(flow).length > 0;
    const mayReplan = visit.mayOperate && !flow.deactivated_at && !flow.metadata.parent_flow_id;
    return [
      mayReveal && button("Reveal…", () => askToReveal(visit, flow)),
      mayReplan && button("Replan…", () => askToReplan(visit)),
      visit.mayOperate && this.#remedies(flow, steps),
    ];
  }

  #remedies(flow, steps) {
    const { visit } = this;
    if (flow.status === "active") return button("Cancel Flow…", () => askToCancel(visit, flow));
    if (flow.status !== "failed") return null;
    if (!flow.deactivated_at) {
      const isHeldUp = steps.some((step) => step.waits.some(({ kind }) => CAN_BE_ABANDONED.includes(kind)));
      return isHeldUp && button("Abandon…", () => askToAbandon(visit));
    }
    if (flow.metadata.parent_flow_id || flow.retried_by) return null;
    const retry = async (inputs) => visit.go(`flows/${(await this.#retry(flow.id, inputs)).flow_id}`);
    const title = "Starts a new Flow with the same inputs, and keeps the work that still stands";
    return [
      button("Retry with other inputs…", () => askForInputs(visit, flow, retry)),
      button("Retry", () => visit.act(retry), { class: "primary", title }),
    ];
  }
}

function askToCancel(visit, flow) {
  let keeps = false;
  const onchange = ({ target }) => {
    keeps = target.checked;
    visit.draw();
  };
  const content = () => ({
    title: "Cancel this Flow?",
    body: [
      h(
        "p.muted",
        `It fails, with its children, and what it has done ${keeps ? "stands" : "is rolled back"}.`,
      ),
      cancelFields(!flow.metadata.parent_flow_id && { onchange }),
    ],
    dismiss: "Let it run",
    confirm: keeps ? "Cancel and undo nothing" : "Cancel and roll back",
    danger: true,
  });
  new Dialog(visit, content, (fields) => cancel(visit.id, fields));
}

function askToAbandon(visit) {
  const content = () => ({
    title: "Stop waiting for callbacks?",
    body: [h("p.muted", ABANDONING), reasonField()],
    dismiss: "Keep waiting",
    confirm: "Abandon",
    danger: true,
  });
  new Dialog(visit, content, (fields) => cancel(visit.id, { ...fields, abandon: true }));
}

/** Only what has been changed is sent, so a value that the form can't show stays as it is. */
function askForInputs(visit, flow, retry) {
  const given = givenValues(flow);
  const names = new Set([...given.keys(), ...optionalNames(flow.plan)]);
  const inputs = [...names].map((name) => describeGiven(describeInput(name, flow.plan), given.get(name)));
  const form = new Form(visit.draw, new Map(inputs.map(({ name, was }) => [name, was])));
  const othersForm = new Form(visit.draw);
  const content = () => ({
    title: "Retry with other inputs",
    body: [
      h("p.muted", "Steps that used a value which you change run again. A field left empty keeps its value."),
      form.view(inputs),
      othersForm.view([OTHERS]),
    ],
    confirm: "Retry",
  });
  new Dialog(visit, content, () => {
    const changed = inputs.filter(({ name, was }) => form.text(name) !== was);
    const mistakes = form.check(changed) ?? othersForm.check([OTHERS]);
    if (mistakes) throw new Refusal(400, mistakes);
    return retry({ ...othersForm.values([OTHERS]).others, ...form.values(changed) });
  });
}

function describeGiven(input, values = []) {
  if (values.length > 1) return { ...input, was: "", placeholder: count(values.length, "value") };
  if (values[0] === CONCEALED) return { ...input, was: "", placeholder: CONCEALED, sensitive: true };
  return { ...input, was: values.length ? textFor(input, values[0]) : "" };
}

function concealedNames(flow) {
  const sensitive = sensitiveNames(flow.plan);
  const isConcealed = ([name, all]) => all.some(({ value }) => sensitive.has(name) || value === CONCEALED);
  return Object.entries(flow.attributes)
    .filter(isConcealed)
    .map(([name]) => name);
}

/** The values are read once and shown only here, since each reading is recorded. */
function askToReveal(visit, flow) {
  let values;
  const content = () => ({
    title: "Sensitive values",
    body: values ? named(values) : h("p.muted", "Revealing them is recorded in the Flow's events."),
    dismiss: "Close",
    confirm: !values && "Reveal",
  });
  new Dialog(visit, content, async () => {
    const { attributes } = await get(`engine/flows/${flow.id}?reveal=true`);
    const plain = (all) => (all.length > 1 ? all.map(({ value }) => value) : all[0].value);
    values = Object.fromEntries(concealedNames(flow).map((name) => [name, plain(attributes[name])]));
    return STAY;
  });
}
