// What the browser does not tell of a file: whether any part is missing.
// A JPEG may have every row and lack only its end marker. The server reads it, and Chromium refuses it.

import { Fault } from "./fault.js";
import { inspect, layout } from "./shared/decoding.js";

const END = 0xd9;

/** The file; or, for a JPEG with no end, two copies with different ends. If no row is missing, they look the same. */
export async function ended(file) {
  const { format, whole } = await inspect(file);
  if (format !== "jpeg") {
    if (!whole) throw new Fault("offline.cut_short");
    // Of a TIFF or a raw file, Safari would show the first page or the preview without a word.
    if (/^(II|MM)/.test(await file.slice(0, 2).text())) throw new Fault("offline.unreadable");
    return [file];
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const { stop } = layout(bytes);
  if (bytes[stop + 1] === END) return [file];
  const ending = (filler) => new Uint8Array([...Array(256).fill(filler), 0xff, END]);
  return [0x00, 0x5a].map((filler) => new Blob([file.slice(0, stop), ending(filler)]));
}
