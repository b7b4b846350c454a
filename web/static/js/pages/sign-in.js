// Asks for a token, or leaves for single sign-on.

import { NAMESPACE } from "../address.js";
import { keep, leaveForIssuer, signOnBeside } from "../engine/issuer.js";
import { h } from "../ui/dom.js";
import { complaint } from "../ui/parts.js";

const FITS_A_HEADER = /^[ -~]+$/;

/** With `mustStay`, a page is waiting behind the form. */
export function signInForm({ reason, hasSignOn, mustStay, onToken, onMistake }) {
  const signOn = mustStay ? async () => (await signOnBeside()) && onToken() : leaveForIssuer;

  function onsubmit(event) {
    event.preventDefault();
    const text = event.target.elements.token.value.trim().replace(/^Bearer\s+/i, "");
    if (!FITS_A_HEADER.test(text))
      return onMistake("A token holds only plain letters, digits and punctuation.");
    keep({ bearer: text });
    onToken();
  }

  return h(
    "main.sign-in",
    h(
      "form.card.padded.stack",
      { onsubmit },
      h("h1.brand", h("img", { src: "console/icon.svg", alt: "" }), "Sign in to Argyll"),
      NAMESPACE !== "default" && h("p", "Namespace: ", h("strong", NAMESPACE)),
      hasSignOn && h("button.primary", { type: "button", onclick: signOn }, "Use single sign-on"),
      h(
        "p.muted",
        "Give a token that an admin has made, or one in the engine's ",
        h("code", "ARGYLL_API_TOKENS"),
        ", without the role before it. Only this tab keeps it.",
      ),
      h(
        "label.field",
        "Token",
        h("input", { name: "token", type: "password", required: true, autocomplete: "off" }),
      ),
      reason && complaint(reason),
      h(hasSignOn ? "button" : "button.primary", "Sign in"),
    ),
  );
}
