// Keeps a page's data fresh: subscribe, load, wait for a change, rest, and again.
// Subscribing first leaves no gap, and one load covers any number of events.

import { Refusal } from "./api.js";

const LEAST_REST = 400;
const REST_FOR_EACH_LOAD = 4; // so that a heavy page takes little of the engine's time
const LONGEST_REST = 3000; // since a load may have been slow only because the engine stood still
const LATE = 5000;
const SUBSCRIBE_PATIENCE = 2000;
const AFTER_FAILURE = 2000;

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

export class Follower {
  loaded = false;
  failure = null;
  isLate = false;
  #stopped = false;
  #hurried = Promise.withResolvers();

  /**
   * `source` has `topic()`, which names what to subscribe to; `poll()`, the time after which to
   * load anyway, since some changes make no event; and `load(states, show)`, which may call `show`
   * once it has enough to draw. With `rest`, it is loaded no more often than that.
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
      const earned = Math.min(REST_FOR_EACH_LOAD * (performance.now() - began), LONGEST_REST);
      const rest = sleep(Math.max(source.rest ?? LEAST_REST, earned));
      const poll = sleep(this.failure?.passing ? AFTER_FAILURE : source.poll());
      const due = Promise.all([rest, Promise.race([subscription.changed, poll])]);
      await Promise.race([due, this.#hurried.promise]);
      subscription.stop();
      await visible();
    }
  }

  async #load(source, states, onLoad) {
    const tell = (news) => {
      Object.assign(this, news);
      if (!this.#stopped) onLoad();
    };
    const timer = setTimeout(() => tell({ isLate: true }), LATE);
    const show = () => tell({ loaded: true, failure: null, isLate: false });
    try {
      await source.load(states, show);
      show();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      tell({ failure: error, isLate: false });
    } finally {
      clearTimeout(timer);
    }
  }
}

async function visible() {
  if (document.hidden)
    await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
}
