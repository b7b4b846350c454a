// The one WebSocket. It reconnects for as long as it is wanted.

import { parse } from "../json.js";
import { expiry, token } from "./api.js";

const FIRST_DELAY = 250;
const LONGEST_DELAY = 4000;
const PULSE = 4000;
const PULSE_TOPIC = { aggregate_ids: [["cluster"]] };
const TOKEN_ENDED = 1008;

/** For a role that may open none. Its pages only poll. */
export const NO_SOCKET = {
  state: "open",
  listen: () => ({ ready: Promise.resolve(), changed: new Promise(() => {}), stop() {} }),
  close() {},
};

export class Socket {
  state = "connecting"; // then "open", "behind" or "lost"
  #link;
  #timer;
  #pulse;
  #isOwedAnswer = false;
  #onChange;
  #delay = FIRST_DELAY;
  #subscriptions = new Map();
  #lastId = 0;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#connect();
    this.#pulse = setInterval(() => this.#check(), PULSE);
  }

  close() {
    clearInterval(this.#pulse);
    clearTimeout(this.#timer);
    this.#link.onopen = this.#link.onclose = null;
    this.#link.close();
  }

  /**
   * Listens for one change: an event, or the connection coming or going. It then unsubscribes,
   * so that a burst of events is never sent. `ready` gives the states that were asked for, or
   * nothing while there is no connection.
   */
  listen(topic) {
    const id = String(++this.#lastId);
    const [ready, changed] = [Promise.withResolvers(), Promise.withResolvers()];
    const stop = () => {
      if (this.#subscriptions.delete(id)) this.#send("unsubscribe", { sub_id: id });
      ready.resolve();
      changed.resolve();
    };
    this.#subscriptions.set(id, { confirm: ready.resolve, stop });
    if (!this.#send("subscribe", { ...topic, sub_id: id })) ready.resolve();
    return { ready: ready.promise, changed: changed.promise, stop };
  }

  #connect() {
    const url = new URL("engine/ws", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const used = token.get();
    this.#link = new WebSocket(url, used ? ["argyll", `bearer.${base64url(used)}`] : ["argyll"]);
    this.#link.onmessage = ({ data }) => this.#hear(parse(data));
    this.#link.onopen = () => {
      this.#delay = FIRST_DELAY;
      this.#become("open");
    };
    this.#link.onclose = async ({ code }) => {
      if (code === TOKEN_ENDED) {
        this.#become("connecting");
        await expiry.renew(used);
        if (this.#link.onclose) this.#timer = setTimeout(() => this.#connect(), this.#delay);
        return;
      }
      this.#timer = setTimeout(() => this.#connect(), this.#delay);
      this.#delay = Math.min(2 * this.#delay, LONGEST_DELAY);
      if (this.state !== "lost") this.#become("lost");
    };
  }

  /** A frozen engine closes nothing, and a browser can't ping, so it is asked for a subscription. */
  #check() {
    if (this.#isOwedAnswer && this.state === "open") {
      this.state = "behind";
      this.#onChange();
    }
    if (!document.hidden && this.#send("subscribe", { ...PULSE_TOPIC, sub_id: "pulse" }))
      this.#isOwedAnswer = true;
  }

  #become(state) {
    [this.state, this.#isOwedAnswer] = [state, false];
    for (const each of [...this.#subscriptions.values()]) each.stop();
    this.#onChange();
  }

  #hear({ type, sub_id, items }) {
    if (type !== "error") this.#isOwedAnswer = false;
    if (type !== "error" && this.state === "behind") return this.#become("open");
    const subscription = this.#subscriptions.get(sub_id);
    if (type === "subscribed") subscription?.confirm(items);
    else subscription?.stop();
  }

  #send(type, data) {
    const open = this.#link.readyState === WebSocket.OPEN;
    if (open) this.#link.send(JSON.stringify({ type, data }));
    return open;
  }
}

const base64url = (text) => btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
