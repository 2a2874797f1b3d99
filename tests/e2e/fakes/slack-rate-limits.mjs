// Slack's rate limits. Each method returns 0 if it allows the call, or else the seconds to wait.
const POST_BURST = 3;
const UPDATES_A_MINUTE = 50;
// Posts sent a second apart do not arrive exactly a second apart.
const JITTER_MS = 50;

export class RateLimits {
  #drainedAt = new Map();
  #updates = [];

  /** `now` returns a monotonic time in milliseconds. */
  constructor(now) {
    this.now = now;
  }

  post(channel) {
    const now = this.now();
    const drainedAt = Math.max(this.#drainedAt.get(channel) ?? now, now);
    if (drainedAt - now > (POST_BURST - 1) * 1000 + JITTER_MS) return 1;
    this.#drainedAt.set(channel, drainedAt + 1000);
    return 0;
  }

  update() {
    const minuteAgo = this.now() - 60_000;
    this.#updates = this.#updates.filter((at) => at > minuteAgo);
    if (this.#updates.length >= UPDATES_A_MINUTE) {
      return Math.ceil((this.#updates[0] - minuteAgo) / 1000);
    }
    this.#updates.push(this.now());
    return 0;
  }
}
