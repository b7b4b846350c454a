// A question before an action. It stays open until the engine has agreed, and shows a refusal.

import { h } from "./dom.js";
import { focusMistake } from "./form.js";
import { button, complaint } from "./parts.js";

let dialogs = 0;

export class Dialog {
  #key = ++dialogs;
  #isPending = false;
  #refusal = null;

  /**
   * Opens it. `content()` gives its `title` and `body`; the words `confirm`, without which there is
   * nothing to agree to, and `dismiss`; and `danger`. `act(fields)` takes the values of the body's
   * named controls, and returns `STAY` if the dialog has more to show.
   */
  constructor(visit, content, act) {
    Object.assign(this, { visit, content, act });
    [visit.dialog, visit.notice] = [this, null];
    visit.draw();
  }

  get isOpen() {
    return this.visit.dialog === this;
  }

  /** Does some of its work, and says whether that went well. */
  async work(task) {
    [this.#isPending, this.#refusal] = [true, null];
    this.visit.draw();
    this.#refusal = await this.visit.attempt(task);
    this.#isPending = false;
    this.visit.draw();
    return !this.#refusal;
  }

  view() {
    const { title, body, confirm, dismiss = "Not now", danger } = this.content();
    const onclose = () => {
      if (this.isOpen) this.visit.dialog = null;
      this.visit.refresh();
      this.visit.draw();
    };
    return h(
      "dialog.card",
      { key: this.#key, "aria-label": title, onclose },
      h(
        "form.padded.stack",
        { onsubmit: (event) => this.#submit(event, confirm), "aria-busy": this.#isPending },
        h("h2", title),
        h("div.stack", body),
        h(
          "footer.actions",
          this.#refusal && complaint(this.#refusal.message),
          button(dismiss, () => this.#close()),
          confirm &&
            h("button", { class: danger ? "danger" : "primary", "aria-disabled": this.#isPending }, confirm),
        ),
      ),
    );
  }

  async #submit(event, confirm) {
    event.preventDefault();
    if (this.#isPending || !confirm) return;
    const fields = Object.fromEntries(new FormData(event.target));
    let outcome;
    const wentWell = await this.work(async () => (outcome = await this.act(fields)));
    if (wentWell && outcome !== STAY) this.#close();
    else if (this.isOpen) focusMistake();
    else if (!wentWell) this.visit.act(() => Promise.reject(this.#refusal)); // closed while it was pending
  }

  /** The browser then gives the focus back to what opened it. */
  #close() {
    if (this.isOpen) document.querySelector("dialog")?.close();
  }
}

export const STAY = Symbol("stay open");

export const textField = (label, name, props) =>
  h("label.field", label, h("input", { name, autocomplete: "off", maxlength: 1000, ...props }));

export const choice = (props, title, meaning) =>
  h("label.choice", h("input", props), h("span", title, h("small.muted", meaning)));
