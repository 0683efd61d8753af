import { isFull } from "./shared/store.js";

/** A failure that a person can act on. Its message is a key of the catalogue. */
export class Fault extends Error {}

export function keyOf(error) {
  if (error instanceof Fault) return error.message;
  if (isFull(error)) return "offline.full";
  console.error(error);
  return "offline.failed";
}
