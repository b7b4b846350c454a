// Requests to the engine, and the token that they carry.

import { NAMESPACE } from "../address.js";
import { parse } from "../json.js";

const PATIENCE = 60_000;
const UNABLE = "The engine cannot serve just now.";

const stored = (name) => ({
  get: () => sessionStorage.getItem(name),
  set: (text) => sessionStorage.setItem(name, text),
  forget: () => sessionStorage.removeItem(name),
});

/** Each namespace has its own. */
export const keptInTab = (name) => stored(`${name}/${NAMESPACE}`);

/** Other programs on this origin may keep things too. */
export function forgetTab() {
  for (const name of Object.keys(sessionStorage)) if (name.startsWith("argyll.")) stored(name).forget();
}

export const token = stored("argyll.token");
export const refreshToken = stored("argyll.refresh-token");
/** The page that was left for single sign-on. */
export const returnTo = stored("argyll.return-to");

/** While somebody is signed in, `renew(token)` waits until they have a good token in place of that one. */
export const expiry = { renew: null };

/** Its status is 0 when no answer came. */
export class Refusal extends Error {
  constructor(status, message, answer = {}) {
    super(message);
    this.status = status;
    this.answer = answer;
  }

  get passing() {
    return this.status === 0 || this.status >= 500;
  }
}

export const get = (path) => send(path, { method: "GET" });
export const post = (path, body) => send(path, { method: "POST", body: JSON.stringify(body) });
export const remove = (path) => send(path, { method: "DELETE" });
export const readAccess = () => sendOnce("engine/access", { method: "GET" });

/** Null if there is no such thing. */
export const find = (path) => get(path).catch(unless(404, () => null));

/** Its 503 is an answer too, which says what is down. */
export async function readHealth() {
  const answer = await get("health").catch(unless(503, (refusal) => refusal.answer));
  if (!answer.details) throw new Refusal(503, UNABLE);
  return answer.details;
}

/** For a promise's `catch`: a Refusal with this status gives a value instead. */
export const unless = (status, instead) => (error) => {
  if (error instanceof Refusal && error.status === status) return instead(error);
  throw error;
};

/** An id of our own making lets a start be repeated, after a lost answer, without running twice. */
export function newFlowId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return `console-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** A request that got 401 has done nothing, so it is safe to send again. */
function send(path, options) {
  const [used, { renew }] = [token.get(), expiry];
  const again = async (refusal) => {
    if (!renew || renew !== expiry.renew) throw refusal;
    await renew(used);
    return send(path, options);
  };
  return sendOnce(path, options).catch(unless(401, again));
}

async function sendOnce(path, options) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  let response, answer;
  try {
    response = await fetch(path, {
      ...options,
      headers,
      cache: "no-store",
      signal: AbortSignal.timeout(PATIENCE),
    });
    answer = parse(await response.text());
  } catch {
    throw new Refusal(0, "The engine did not answer.");
  }
  if (!response.ok) throw new Refusal(response.status, answer.error ?? UNABLE, answer);
  return answer;
}
