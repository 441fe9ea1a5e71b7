// Checks of numbers, whose failures name the table or kind, the field, and what it should be.

import { Damage } from "../reading/errors.js";

export class Expect {
  constructor(subject) {
    this.subject = subject;
  }

  #fail(field, value, expected) {
    throw new Damage(`${this.subject}: ${field} is ${value}, expected ${expected}`);
  }

  /** A number, or each of a list. NaN is within nothing. */
  within(field, value, least, greatest) {
    if (Array.isArray(value)) for (const one of value) this.within(field, one, least, greatest);
    else if (!(value >= least && value <= greatest)) this.#fail(field, value, `${least} to ${greatest}`);
  }

  below(field, value, count) {
    this.within(field, value, 0, count - 1);
  }

  equal(field, value, expected) {
    if (value !== expected) this.#fail(field, value, expected);
  }

  oneOf(field, value, choices) {
    if (!choices.includes(value)) this.#fail(field, value, `one of ${choices.join(", ")}`);
  }

  powerOfTwo(field, value, least, greatest) {
    this.within(field, value, least, greatest);
    if (value & (value - 1)) this.#fail(field, value, "a power of two");
  }
}
