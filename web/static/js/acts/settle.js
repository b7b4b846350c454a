// Settling by hand a Work Item that waits: its invocation, or its compensation.

import { Refusal, post } from "../engine/api.js";
import { describeOutputs } from "../flow/inputs.js";
import { isUndoing } from "../flow/summary.js";
import { Dialog, choice, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Form } from "../ui/form.js";
import { button } from "../ui/parts.js";
import { facts, named } from "../ui/values.js";

// What `now` does, for each kind of wait that can be settled. Held work is due already.
const NOW = {
  retry: ["Retry now", "Makes the next attempt at once."],
  follow: ["Follow now", "Asks the service at once."],
  timer: ["End the wait now", "Goes on as if its time had come."],
  signal: ["Let its time run out", "Goes on as if no signal had come."],
  callback: ["Call again", "Stops waiting for this callback, and makes the next attempt."],
  paused: null,
  health: null,
  slot: null,
  rate: null,
  runner: null,
};
const OF_WORK = {
  complete: ["Complete it", "Calls nothing. The work counts as done, and is undone if the Flow fails."],
  fail: ["Fail it", "It fails for good, and is not tried again. Any doubt stays."],
};
const OF_UNDO = {
  complete: ["Complete the undo", "Calls nothing. The work counts as undone."],
  fail: ["Fail the undo", "It is not tried again, and the work needs attention."],
};

export const settleButton = (visit, step, wait) =>
  visit.mayOperate &&
  wait.item &&
  visit.mayAnswer(wait.item) &&
  wait.kind in NOW &&
  button("Settle…", () => askToSettle(visit, step, wait), { class: "small" });

function askToSettle(visit, step, { kind, text, until, item }) {
  const [form, compensation] = [new Form(visit.draw), isUndoing(item.status)];
  const meanings = { now: until && NOW[kind], ...(compensation ? OF_UNDO : OF_WORK) };
  let action = null;
  const outputs = () => (action === "complete" && !compensation ? describeOutputs(step) : []);
  const option = ([value, words]) => {
    const onchange = () => {
      action = value;
      visit.draw();
    };
    return words && choice({ type: "radio", name: "action", value, required: true, onchange }, ...words);
  };
  const content = () => ({
    title: `Settle ${compensation ? "the undo of " : ""}${step.id}`,
    body: [
      h(
        "section.quoted",
        { "aria-label": "The work" },
        facts([
          ["Waits for", text],
          ["Last error", item.error && h("p.cause", item.error)],
          ["Inputs", named(item.inputs)],
        ]),
      ),
      h("div", { role: "radiogroup", "aria-label": "What to do" }, Object.entries(meanings).map(option)),
      outputs().length > 0 && h("div", h("h3", "Its outputs"), form.view(outputs())),
      textField("Note (optional)", "note"),
    ],
    confirm: "Settle",
    danger: action === "fail",
  });
  new Dialog(visit, content, ({ note }) => {
    const mistakes = form.check(outputs());
    if (mistakes) throw new Refusal(400, mistakes);
    return post(`engine/flows/${visit.id}/settle`, {
      action,
      step_id: step.id,
      token: item.token,
      compensation, // the item may have failed since, and now wait to be undone
      note: note.trim() || null,
      outputs: outputs().length ? form.values(outputs()) : null,
    });
  });
}
