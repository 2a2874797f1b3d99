// Failures that a test injects into a fake. They are consumed in the order they were added.
export class Failures {
  #planned = [];

  /** The method '*' matches every method. */
  add(method, answer, times = Infinity) {
    this.#planned.push({ method, answer, times });
  }

  /** Consumes and returns the injected response for this call, if any. */
  take(method) {
    const due = this.#planned.find((each) => each.times > 0 && [method, '*'].includes(each.method));
    if (due) due.times--;
    return due?.answer;
  }

  clear() {
    this.#planned = [];
  }
}
