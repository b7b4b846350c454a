// Starting the Flows of a schedule's past ticks.

import { post } from "../engine/api.js";
import { Dialog, STAY, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { button, link } from "../ui/parts.js";
import { count } from "../ui/words.js";

const DAY = 86_400_000;

/** Without `tick_input`, no Flow could tell which tick it is for. */
export function backfillButton(visit, schedule) {
  if (!visit.mayOperate || !schedule.tick_input) return null;
  return button("Backfill…", () => ask(visit, schedule), { class: "small" });
}

function ask(visit, { id, missed }) {
  const ago = (ms) => new Date(Date.now() - ms).toISOString().replace(/\.\d+/, "");
  const range = { since: missed?.since ?? ago(DAY), until: missed?.until ?? ago(60_000) };
  let ticks = null; // the ids of the Flows of the range as it is typed, once the engine has been asked
  let isDone = false;
  const send = (dry_run) =>
    post(`engine/schedules/${id}/backfill`, {
      since: range.since.trim(),
      until: range.until.trim(),
      dry_run,
    });

  function field(label, name) {
    const oninput = ({ target }) => {
      [range[name], ticks] = [target.value, null];
      visit.draw();
    };
    return textField(label, name, { value: range[name], oninput });
  }

  function content() {
    const title = `Backfill ${id}`;
    if (isDone) {
      const flows = link("flows", "See its Flows", { tag: `schedule:${id}` });
      return {
        title,
        body: h("p", `${count(ticks.length, "tick has", "ticks have")} a Flow. `, flows),
        dismiss: "Close",
      };
    }
    const found = ticks?.length
      ? `${count(ticks.length, "tick")}, from ${ticks[0]} to ${ticks.at(-1)}.`
      : "There is no tick between those times.";
    return {
      title,
      body: [
        h("p.muted", "It starts a Flow for each tick that has none, oldest first. No tick runs twice."),
        field("Ticks from", "since"),
        field("Ticks before", "until"),
        h("p", { role: "status" }, ticks && found),
      ],
      confirm: ticks ? ticks.length > 0 && "Backfill" : "Count the ticks",
    };
  }

  async function proceed() {
    const [asked, isMeant] = [JSON.stringify(range), ticks !== null];
    const { flow_ids } = await send(!isMeant);
    if (isMeant || asked === JSON.stringify(range)) [ticks, isDone] = [flow_ids, isMeant];
    return STAY;
  }

  const dialog = new Dialog(visit, content, proceed);
  if (missed) dialog.work(proceed);
}
