// Single sign-on by authorization code with PKCE (RFC 7636). The page is opened twice: to leave
// for the issuer, and when that sends the person back. Only this page may call another site.
// A console that must stay as it is opens it beside itself, and names a channel for the answer.

import { refreshToken, returnTo } from "./engine/api.js";
import { keep } from "./engine/issuer.js";

const PENDING = "argyll.sign-on";
const redirect_uri = location.origin + location.pathname;

const base64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
const random = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

async function ask(url, options) {
  const response = await fetch(url, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error_description ?? answer.error ?? response.status);
  return answer;
}

async function leave({ client_id, audience, scope }, issuer, channel) {
  const [state, verifier] = [random(), random()];
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  sessionStorage.setItem(PENDING, JSON.stringify({ state, verifier, channel }));
  const url = new URL(issuer.authorization_endpoint);
  const query = { response_type: "code", client_id, redirect_uri, scope, state };
  Object.assign(query, { code_challenge: base64url(challenge), code_challenge_method: "S256" });
  if (audience !== client_id) query.audience = audience;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  location.replace(url);
}

async function redeem({ client_id, audience }, issuer, grant) {
  const body = new URLSearchParams({ ...grant, client_id });
  const given = await ask(issuer.token_endpoint, { method: "POST", body });
  // An ID token is meant for the client, and an access token for an audience of its own.
  const bearer = audience === client_id ? given.id_token : given.access_token;
  if (!bearer) throw new Error("the issuer gave no token");
  return { bearer, refresh: given.refresh_token ?? grant.refresh_token };
}

async function comeBack(settings, issuer, told) {
  const pending = JSON.parse(sessionStorage.getItem(PENDING));
  sessionStorage.removeItem(PENDING);
  if (!pending || told.get("state") !== pending.state) throw new Error("this tab did not ask for it");
  if (told.has("error")) throw new Error(told.get("error_description") ?? told.get("error"));
  const grant = { grant_type: "authorization_code", code: told.get("code"), redirect_uri };
  const tokens = await redeem(settings, issuer, { ...grant, code_verifier: pending.verifier });
  if (pending.channel) {
    new BroadcastChannel(pending.channel).postMessage(tokens);
    document.querySelector("p").textContent = "You are signed in, and can close this window.";
    return close();
  }
  keep(tokens);
  location.replace(returnTo.get() ?? "../");
}

const [purpose, channel] = location.hash.slice(1).split("/");
let renewed = null;
try {
  const told = new URLSearchParams(location.search);
  history.replaceState(null, "", redirect_uri);
  if (!isSecureContext) throw new Error("the console must be served over HTTPS");
  const settings = await ask("sign-on.json");
  if (!settings.client_id) throw new Error("ARGYLL_OIDC_CLIENT_ID is not set");
  const issuer = await ask(`${settings.issuer}/.well-known/openid-configuration`);
  if (purpose === "renew")
    renewed = await redeem(settings, issuer, {
      grant_type: "refresh_token",
      refresh_token: refreshToken.get(),
    });
  else await (told.size ? comeBack(settings, issuer, told) : leave(settings, issuer, channel));
} catch (error) {
  document.querySelector("p").textContent = `Signing in failed: ${error.message}.`;
  Object.assign(document.querySelector("a"), { hidden: false, href: returnTo.get() ?? "../" });
}
if (purpose === "renew") new BroadcastChannel(channel).postMessage(renewed);
