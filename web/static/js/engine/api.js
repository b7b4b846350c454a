// Requests to the engine, and the token that they carry.

import { parse } from "../json.js";

const PATIENCE = 60_000;
const UNABLE = "The engine cannot serve just now.";

export const keptInTab = (name) => ({
  get: () => sessionStorage.getItem(name),
  set: (text) => sessionStorage.setItem(name, text),
  forget: () => sessionStorage.removeItem(name),
});

export const token = keptInTab("argyll.token");
/** The page that was left for single sign-on. */
export const returnTo = keptInTab("argyll.return-to");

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

async function send(path, options) {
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
