// Slack's rate limits. Each method counts a call and gives 0, or gives the seconds to wait.
const POST_BURST = 3;
const UPDATES_A_MINUTE = 50;
// Posts sent a second apart do not arrive exactly a second apart.
const JITTER_MS = 50;

export class RateLimits {
  #restedAt = new Map();
  #updates = [];

  post(channel) {
    const now = performance.now();
    const restedAt = Math.max(this.#restedAt.get(channel) ?? now, now);
    if (restedAt - now > (POST_BURST - 1) * 1000 + JITTER_MS) return 1;
    this.#restedAt.set(channel, restedAt + 1000);
    return 0;
  }

  update() {
    const minuteAgo = performance.now() - 60_000;
    this.#updates = this.#updates.filter((at) => at > minuteAgo);
    if (this.#updates.length >= UPDATES_A_MINUTE) {
      return Math.ceil((this.#updates[0] - minuteAgo) / 1000);
    }
    this.#updates.push(performance.now());
    return 0;
  }
}
