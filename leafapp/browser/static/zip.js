// Files that leave the browser.

import { downloadZip } from "./vendor/client-zip.js";

/** A zip of [path, Blob or text] pairs, with UTF-8 names. */
export const zip = (entries) => downloadZip(entries.map(([name, input]) => ({ name, input }))).blob();

export function saveAs(blob, name) {
  const url = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
