// Getting a token by single sign-on. Only sign-on.html may call the issuer, so each way opens that page.

import { consoleOf } from "../address.js";
import { refreshToken, returnTo, token } from "./api.js";

const PATIENCE = 15_000;

/** All namespaces share the page, so the issuer has to know only one address. */
const signOnPage = () => new URL("console/sign-on.html", consoleOf("default"));

export function leaveForIssuer() {
  returnTo.set(location.href);
  location.assign(signOnPage());
}

/** In a window of its own, so that this page keeps what it holds. */
export const signOnBeside = () => borrow("again", (url) => window.open(url, "argyll-sign-on", "popup"));

/** With the refresh token, if the issuer gave one. It says whether that worked. */
export async function renewQuietly() {
  if (!refreshToken.get()) return false;
  const frame = Object.assign(document.createElement("iframe"), { hidden: true });
  const renewed = borrow("renew", (src) => document.body.append(Object.assign(frame, { src })));
  const tooLate = new Promise((resolve) => setTimeout(resolve, PATIENCE, false));
  return Promise.race([renewed, tooLate]).finally(() => frame.remove());
}

export function keep({ bearer, refresh }) {
  token.set(bearer);
  if (refresh) refreshToken.set(refresh);
  else refreshToken.forget();
}

/** The answer comes by a channel, since an issuer's pages may cut a window off from its opener. */
function borrow(purpose, open) {
  const channel = new BroadcastChannel(crypto.getRandomValues(new Uint32Array(4)).join("-"));
  open(`${signOnPage()}#${purpose}/${channel.name}`);
  return new Promise((resolve) => {
    channel.onmessage = ({ data }) => {
      channel.close();
      if (data) keep(data);
      resolve(Boolean(data));
    };
  });
}
