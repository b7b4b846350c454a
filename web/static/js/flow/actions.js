// Cancelling and retrying a Flow.

import { newFlowId, post } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { button, complaint } from "../ui/parts.js";

export class Actions {
  #retryId = newFlowId(); // the same for every press, so that two presses make one retry
  #refusal = null;

  constructor(visit) {
    this.visit = visit;
  }

  buttons(flow) {
    if (!this.visit.mayOperate) return null;
    if (flow.status === "active")
      return [button("Cancel Flow…", () => dialog().showModal()), this.#confirmation()];
    const retriable = flow.status === "failed" && flow.deactivated_at && !flow.metadata.parent_flow_id;
    const title = "Starts a new Flow with the same inputs, and keeps the work that still stands";
    return retriable && button("Retry", () => this.#retry(), { class: "primary", title });
  }

  refusal() {
    return this.#refusal && complaint(this.#refusal);
  }

  #confirmation() {
    const onsubmit = (event) => {
      event.preventDefault();
      dialog().close();
      this.#cancel(event.target.elements.reason.value.trim());
    };
    return h(
      "dialog.card",
      { "aria-label": "Cancel this Flow" },
      h(
        "form.padded.stack",
        { onsubmit },
        h("h2", "Cancel this Flow?"),
        h("p.muted", "It fails, with its children, and what it has done is rolled back."),
        h("label.field", "Reason (optional)", h("input", { name: "reason", autocomplete: "off" })),
        h(
          "div.actions",
          button("Let it run", () => dialog().close()),
          h("button.danger", "Cancel and roll back"),
        ),
      ),
    );
  }

  #cancel(reason) {
    this.#send(() => post(`engine/flows/${this.visit.id}/cancel`, { reason }));
  }

  #retry() {
    this.#send(async () => {
      const { flow_id } = await post(`engine/flows/${this.visit.id}/retry`, { id: this.#retryId });
      this.visit.go(`flows/${flow_id}`);
    });
  }

  async #send(request) {
    this.#refusal = await this.visit.attempt(request);
    this.visit.refresh();
    this.visit.draw();
  }
}

const dialog = () => document.querySelector("dialog");
