// Fields that are typed into, checked together, and told of their mistakes one by one.

import { h } from "./dom.js";
import { inputField, read } from "./fields.js";

/** Its methods take inputs: {name, type, required, note, placeholder, sensitive}, and any `label` or first text, `was`. */
export class Form {
  #hasTried = false;
  #objections = new Map(); // from the engine, by input name

  /** `texts` holds what has been typed, by input name. */
  constructor(draw, texts = new Map()) {
    this.draw = draw;
    this.texts = texts;
  }

  text(name) {
    return this.texts.get(name) ?? "";
  }

  /** Of the inputs that are filled in. */
  values(inputs) {
    const filled = inputs.filter(({ name }) => this.text(name));
    return Object.fromEntries(filled.map((input) => [input.name, read(input, this.text(input.name)).value]));
  }

  /** Shows the mistakes from now on, and returns a sentence that names their fields if there are any. */
  check(inputs) {
    this.#hasTried = true;
    this.#objections.clear();
    const wrong = inputs.filter((input) => this.#mistake(input)).map(({ label, name }) => label ?? name);
    return wrong.length > 0 ? `Nothing was sent. Check what you gave for: ${wrong.join(", ")}.` : null;
  }

  /** Shown at the field until it is typed into again. */
  object(name, objection) {
    this.#objections.set(name, objection);
  }

  forgive() {
    this.#hasTried = false;
    this.#objections.clear();
  }

  view(inputs, onChange) {
    const field = (input) => {
      const onInput = (text) => {
        this.texts.set(input.name, text);
        this.#objections.delete(input.name);
        this.draw();
      };
      const wrong = this.#objections.get(input.name) ?? (this.#hasTried && this.#mistake(input));
      return inputField(input, { text: this.text(input.name), wrong, onInput, onChange });
    };
    return h("div.fields", inputs.map(field));
  }

  #mistake(input) {
    const text = this.text(input.name);
    return text ? read(input, text).mistake : input.required && "This is required.";
  }
}

export const focusMistake = () => document.querySelector("[aria-invalid=true]")?.focus();
