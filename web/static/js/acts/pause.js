// Pausing and resuming a Step or a Connection.

import { post } from "../engine/api.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/parts.js";

const MEANING =
  "None of its calls or compensations begins, in any Flow, until it is resumed. Held work spends no retry and no timeout.";

/** `kind` is "steps" or "connections". */
export function pauseButton(visit, kind, id, isPaused, props) {
  if (!visit.mayOperate) return null;
  const send = (verb) => post(`engine/${kind}/${id}/${verb}`);
  const content = () => ({ title: `Pause ${id}?`, body: h("p.muted", MEANING), confirm: "Pause" });
  return isPaused
    ? button("Resume", () => visit.act(() => send("resume")), props)
    : button("Pause…", () => new Dialog(visit, content, () => send("pause")), props);
}
