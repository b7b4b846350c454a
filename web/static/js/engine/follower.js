// Keeps a page's data fresh: subscribe, load, wait for a change, rest, and again.
// Subscribing first leaves no gap, and one load covers any number of events.

import { Refusal } from "./api.js";

const LEAST_REST = 400;
const REST_FOR_EACH_LOAD = 4; // so the engine spends at most a fifth of its time on a heavy page
const SUBSCRIBE_PATIENCE = 2000;
const AFTER_FAILURE = 2000;

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

export class Follower {
  loaded = false;
  failure = null;
  #stopped = false;
  #hurried = Promise.withResolvers();

  /**
   * `source` has `topic()`, which names what to subscribe to; `poll()`, the time after which to
   * load anyway, since some changes make no event; and `load(states, show)`, which may call `show`
   * once it has enough to draw.
   */
  constructor(socket, source, onLoad) {
    this.#run(socket, source, onLoad);
  }

  /** Loads again with no rest: the user is waiting. */
  refresh() {
    this.#hurried.resolve();
  }

  stop() {
    this.#stopped = true;
    this.refresh();
  }

  async #run(socket, source, onLoad) {
    while (!this.#stopped) {
      this.#hurried = Promise.withResolvers();
      const subscription = socket.listen(source.topic());
      const states = await Promise.race([subscription.ready, sleep(SUBSCRIBE_PATIENCE)]);
      const began = performance.now();
      await this.#load(source, states, onLoad);
      const rest = sleep(Math.max(LEAST_REST, REST_FOR_EACH_LOAD * (performance.now() - began)));
      const poll = sleep(this.failure?.passing ? AFTER_FAILURE : source.poll());
      const due = Promise.all([rest, Promise.race([subscription.changed, poll])]);
      await Promise.race([due, this.#hurried.promise]);
      subscription.stop();
      await visible();
    }
  }

  async #load(source, states, onLoad) {
    const show = () => {
      [this.loaded, this.failure] = [true, null];
      if (!this.#stopped) onLoad();
    };
    try {
      await source.load(states, show);
      show();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.failure = error;
      if (!this.#stopped) onLoad();
    }
  }
}

async function visible() {
  if (document.hidden)
    await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
}
