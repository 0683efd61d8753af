// Telling a whole file from one that was cut short. Some browsers paint half a picture without a word, and others
// refuse a JPEG that has every row and lacks only its end marker.

import { Fault } from "./fault.js";

const SCAN = 0xda;
const END = 0xd9;
const BETWEEN_SCANS = [SCAN, 0xc4, 0xcc, 0xdb, 0xdd, 0xfe];
const text = (bytes) => new TextDecoder("latin1").decode(bytes);

/** The file; or, for a JPEG with no end, two copies with different ends. If no row is missing, they look the same. */
export async function ended(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const head = text(bytes.subarray(0, 12));
  if (/^(II\*\0|MM\0\*)/.test(head)) throw new Fault("offline.unreadable"); // Safari shows one page, or a raw's preview
  const shortPng = head.startsWith("PNG", 1) && !text(bytes.subarray(-65536)).includes("IEND");
  const shortWebp = head.endsWith("WEBP") && bytes.length < 8 + new DataView(bytes.buffer).getUint32(4, true);
  if (shortPng || shortWebp) throw new Fault("offline.cut_short");
  if (bytes[0] !== 0xff || bytes[1] !== 0xd8) return [file];
  const stop = afterScans(bytes);
  if (bytes[stop + 1] === END) return [file];
  const ending = (filler) => new Uint8Array([...Array(256).fill(filler), 0xff, END]);
  return [0x00, 0x5a].map((filler) => new Blob([file.slice(0, stop), ending(filler)]));
}

function afterScans(bytes) {
  let scanned = false;
  for (let at = bytes.indexOf(0xff, 2); at >= 0 && at + 1 < bytes.length; at = bytes.indexOf(0xff, at + 1)) {
    const marker = bytes[at + 1];
    if (marker === 0 || marker === 0xff || (marker >= 0xd0 && marker <= 0xd7)) continue; // data, padding or a restart
    if (scanned && !BETWEEN_SCANS.includes(marker)) return at;
    scanned ||= marker === SCAN;
    at += 1 + (bytes[at + 2] ?? 0) * 256 + (bytes[at + 3] ?? 0);
  }
  return bytes.length;
}
