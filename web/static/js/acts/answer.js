// Answering a Work Item that waits for a signal, with a form made from its Step's outputs.

import { query } from "../address.js";
import { Refusal, get, post, remove, unless } from "../engine/api.js";
import { Dialog } from "../ui/dialog.js";
import { Form } from "../ui/form.js";
import { button, segments } from "../ui/parts.js";
import { facts, named } from "../ui/values.js";

// A signal that finds no wait is kept for the next one with its key, which nobody here has meant to answer.
const KEPT_FOR = 600_000;

const WHOLE = {
  name: "values",
  label: "Values",
  type: "object",
  required: true,
  note: "The Step's mappings pick its outputs from these",
};
const ERROR = {
  name: "fail",
  label: "Error",
  type: "string",
  required: true,
  note: "The Work Item fails with it",
};
const KINDS = [
  ["values", "Give values"],
  ["fail", "Fail it"],
];

/** `wait` has the `flow_id`, `step_id`, `token`, `signal` and `key` of an open wait. */
export const answerButton = (visit, wait) =>
  visit.mayOperate && button("Answer…", () => askForAnswer(visit, wait), { class: "small" });

function askForAnswer(visit, wait) {
  const forms = { values: new Form(visit.draw), fail: new Form(visit.draw) };
  let [kind, outputs, open] = ["values", null, null];
  const inputs = () => (kind === "fail" ? [ERROR] : outputs);
  const choose = (chosen) => {
    kind = chosen;
    visit.draw();
  };
  const content = () => ({
    title: `Answer ${wait.step_id}`,
    body: [
      facts([
        ["Flow", wait.flow_id],
        ["Signal", `${wait.signal}, with the key ${wait.key}`],
        ["Inputs", open && named(open.inputs)],
      ]),
      outputs && [segments("Answer", KINDS, kind, choose), forms[kind].view(inputs())],
    ],
    confirm: outputs && (kind === "fail" ? "Fail the Work Item" : "Send"),
    danger: kind === "fail",
  });
  const dialog = new Dialog(visit, content, () => {
    const mistakes = forms[kind].check(inputs());
    if (mistakes) throw new Refusal(400, mistakes);
    const values = forms[kind].values(inputs());
    if (inputs().length && !Object.keys(values).length) throw new Refusal(400, "Fill in at least one value.");
    return send(open, kind === "fail" || outputs[0] === WHOLE ? values : { values });
  });
  dialog.work(async () => {
    open = await firstInLine(wait);
    outputs = outputsOf((await get(`engine/flows/${wait.flow_id}`)).plan, wait.step_id);
  });
}

/** A signal goes to the oldest wait with its name and key, whichever the user is looking at. */
async function firstInLine({ flow_id, token, signal, key }) {
  const [first] = (await get(`engine/waits${query({ signal, key, limit: 1 })}`)).waits;
  if (!first) throw new Refusal(409, "This wait has ended.");
  if (first.flow_id === flow_id && first.token === token) return first;
  throw new Refusal(
    409,
    `An answer would go to another Work Item, in the Flow ${first.flow_id}, which is first in line for this signal and key.`,
  );
}

function outputsOf(plan, stepId) {
  const { attributes, strict } = plan.steps[stepId];
  const outputs = Object.entries(attributes).filter(([, { role }]) => role === "output");
  if (outputs.some(([, { output }]) => output?.mapping?.script)) return [WHOLE];
  return outputs.map(([name, { type, output, sensitive }]) => {
    const consumers = plan.attributes[name]?.consumers ?? [];
    const required =
      Boolean(strict) || consumers.some((id) => plan.steps[id].attributes[name].role === "required");
    return { name: output?.mapping?.name ?? name, type, sensitive, required, note: !required && "Optional" };
  });
}

async function send(wait, content) {
  // One id for each wait, so that two presses, or two people, send one signal between them.
  const id = `answer-${wait.token}-${Date.parse(wait.since)}`;
  const path = `engine/signals/${id}`;
  await firstInLine(wait);
  await post("engine/signals", { id, name: wait.signal, key: wait.key, ttl: KEPT_FOR, ...content }).catch(
    unless(409, () => Promise.reject(new Refusal(409, "Someone has answered this wait already."))),
  );
  const { status, flow_id } = await get(path);
  if (status === "used" && flow_id !== wait.flow_id)
    throw new Refusal(409, `This wait ended first, and the answer went to the Flow ${flow_id}.`);
  const isStillOpen = () => firstInLine(wait).catch(unless(409, () => false));
  if (status === "used" || (await isStillOpen())) return;
  if (await remove(path).catch(unless(409, () => false)))
    throw new Refusal(409, "This wait ended first, so the answer was withdrawn.");
}
