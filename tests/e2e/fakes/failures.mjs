// The failures that a test has asked a fake for, used up in the order of asking.
export class Failures {
  #planned = [];

  /** The method '*' stands for all. */
  add(method, answer, times = Infinity) {
    this.#planned.push({ method, answer, times });
  }

  /** The answer that this call must get, if any. */
  take(method) {
    const due = this.#planned.find((each) => each.times > 0 && [method, '*'].includes(each.method));
    if (due) due.times--;
    return due?.answer;
  }

  clear() {
    this.#planned = [];
  }
}
