// Makes the tap on "Use without signal" tell the server at what address the browser finds the offline apps.

import { address } from "./link.js";

export default function ({ root }) {
  root.querySelector("[aria-expanded=false]")?.setAttribute("data-tap", address("offline/"));
}
