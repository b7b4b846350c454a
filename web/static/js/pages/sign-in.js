// Asks for a token.

import { token } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { complaint } from "../ui/parts.js";

const FITS_A_HEADER = /^[ -~]+$/;

export function signInForm(reason, onToken, onMistake) {
  function onsubmit(event) {
    event.preventDefault();
    const text = event.target.elements.token.value.trim().replace(/^Bearer\s+/i, "");
    if (!FITS_A_HEADER.test(text))
      return onMistake("A token holds only plain letters, digits and punctuation.");
    token.set(text);
    onToken();
  }

  return h(
    "main.sign-in",
    h(
      "form.card.padded.stack",
      { onsubmit },
      h("h1.brand", h("img", { src: "console/icon.svg", alt: "" }), "Sign in to Argyll"),
      h(
        "p.muted",
        "This engine needs one of the tokens in its ",
        h("code", "ARGYLL_API_TOKENS"),
        ", without the role before it. Only this tab keeps it.",
      ),
      h(
        "label.field",
        "Token",
        h("input", { name: "token", type: "password", required: true, autocomplete: "off" }),
      ),
      reason && complaint(reason),
      h("button.primary", "Sign in"),
    ),
  );
}
