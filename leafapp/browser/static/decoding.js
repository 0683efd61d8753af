// What a browser can safely do with a photo: tell whether it is whole, decode it upright, and shrink it.
// It imports nothing and works in a worker too.

const QUALITIES = [0.95, 0.88, 0.78, 0.62, 0.45];
const LARGE_QUALITY = 0.92;
const SCAN = 0xda;
const FRAMES = [0xc0, 0xc1, 0xc2];
const BETWEEN_SCANS = [SCAN, 0xc4, 0xcc, 0xdb, 0xdd, 0xfe];
const METADATA = /Exif|eXIf|EXIF|XMP |xmpmeta|Raw profile|Photoshop 3/;

const text = (bytes, start, end) => new TextDecoder("latin1").decode(bytes.subarray(start, end));

function jpeg(bytes) {
  let at = 2;
  while (at < bytes.length && bytes[at + 1] !== SCAN) {
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes[at + 2] * 256 + bytes[at + 3]; // past the metadata and its thumbnail
  }
  for (at = bytes.indexOf(0xff, at + 1); at > 0; at = bytes.indexOf(0xff, at + 1)) {
    if (bytes[at + 1] === 0xd9) return { format: "jpeg", whole: true, simple: true };
  }
  return { format: "jpeg", whole: false, simple: true };
}

function png(bytes, view) {
  const chunks = new Set();
  for (let at = 8; at + 8 <= bytes.length; at += 12 + view.getUint32(at)) chunks.add(text(bytes, at + 4, at + 8));
  return { format: "png", whole: chunks.has("IEND"), simple: bytes[24] !== 16 && !chunks.has("acTL") };
}

function webp(bytes, view) {
  // Browsers disagree on a WebP's EXIF orientation.
  const animatedOrTurned = text(bytes, 12, 16) === "VP8X" && (bytes[20] & 0x0a) !== 0;
  return { format: "webp", whole: bytes.length >= view.getUint32(4, true) + 8, simple: !animatedOrTurned };
}

/**
 * By content: { format, whole, simple }. `format` is "jpeg", "png", "webp" or "other". A browser paints half of a file
 * that is not `whole` without a word, and may misread one that is not `simple` (16 bits, several frames or pages).
 */
export async function inspect(file) {
  const start = text(new Uint8Array(await file.slice(0, 12).arrayBuffer()));
  const read = start.startsWith("ÿØ")
    ? jpeg
    : start.slice(1, 4) === "PNG"
      ? png
      : /^RIFF.{4}WEBP/s.test(start)
        ? webp
        : null;
  if (!read) return { format: "other", whole: true, simple: false };
  const buffer = await file.arrayBuffer();
  return read(new Uint8Array(buffer), new DataView(buffer));
}

/** A JPEG's `width` and `height`, where they are written, and where its last scan stops. */
export function layout(bytes) {
  if (bytes[0] !== 0xff) return {};
  const word = (at) => (bytes[at] ?? 0) * 256 + (bytes[at + 1] ?? 0);
  let size;
  let scanned = false;
  for (let at = bytes.indexOf(0xff, 2); at >= 0 && at + 1 < bytes.length; at = bytes.indexOf(0xff, at + 1)) {
    const marker = bytes[at + 1];
    if (marker === 0 || marker === 0xff || (marker >= 0xd0 && marker <= 0xd7)) continue; // data, padding or a restart
    if (scanned && !BETWEEN_SCANS.includes(marker)) return { ...size, stop: at };
    if (FRAMES.includes(marker)) size = { height: word(at + 5), width: word(at + 7), sizeAt: at + 5 };
    scanned ||= marker === SCAN;
    at += 1 + word(at + 2);
  }
  return { ...size, stop: bytes.length };
}

/** Whether this browser lays a JPEG on its side. It is shown the same file with a header that says 16 by 8 pixels. */
async function isTurned(bytes, sizeAt) {
  const small = await createImageBitmap(
    new Blob([bytes.subarray(0, sizeAt), new Uint8Array([0, 8, 0, 16]), bytes.subarray(sizeAt + 4)]),
  );
  return small.width < small.height;
}

/** A large JPEG decoded at a fraction of its size, where the browser can. Whole, 50 megapixels would take 200 MB. */
async function reduced(file, side) {
  const data = new Uint8Array(await file.arrayBuffer());
  const { width, height, sizeAt } = layout(data);
  const divisor = [8, 4, 2].find((each) => Math.max(width, height) / each >= side);
  if (!divisor) return null;
  // Firefox turns it first, and then stretches it to whatever was asked for.
  const upright = (await isTurned(data, sizeAt)) ? [height, width] : [width, height];
  const [desiredWidth, desiredHeight] = upright.map((length) => Math.ceil(length / divisor));
  const decoder = new ImageDecoder({ type: "image/jpeg", data, desiredWidth, desiredHeight });
  try {
    return (await decoder.decode()).image;
  } finally {
    decoder.close();
  }
}

function blank(width, height) {
  if (!globalThis.document) return new OffscreenCanvas(width, height);
  return Object.assign(document.createElement("canvas"), { width, height });
}

// A browser that resists fingerprinting returns noise from a canvas.
export function canReadCanvas() {
  const pen = blank(4, 4).getContext("2d");
  pen.fillStyle = "rgb(40, 120, 200)";
  pen.fillRect(0, 0, 4, 4);
  return pen
    .getImageData(0, 0, 4, 4)
    .data.every((value, place) => Math.abs(value - [40, 120, 200, 255][place % 4]) <= 3);
}

function redrawn(image, width, height) {
  const canvas = blank(width, height);
  const pen = canvas.getContext("2d", { willReadFrequently: true }); // off the graphics chip, whose sizes are limited
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height);
  pen.drawImage(image, 0, 0, width, height);
  return canvas;
}

/** A canvas with the photo upright, on white, its long side at most `side`; `shrunk` says if it was larger. May reject. */
export async function decode(file, side) {
  if (!canReadCanvas()) throw new Error("This browser does not let a page read a picture.");
  const frame = globalThis.ImageDecoder && (await reduced(file, side).catch(() => null));
  const image = await createImageBitmap(frame ?? file).finally(() => frame?.close());
  try {
    const scale = Math.min(1, side / Math.max(image.width, image.height));
    const [width, height] = [image.width, image.height].map((length) => Math.max(1, Math.round(length * scale)));
    // Firefox blends only neighbouring pixels, so a step of more than a half would skip some, and veins would alias.
    let canvas = image;
    do {
      const half = (length, least) => Math.max(least, Math.ceil(length / 2));
      canvas = redrawn(canvas, half(canvas.width, width), half(canvas.height, height));
    } while (canvas.width > width || canvas.height > height);
    return Object.assign(canvas, { shrunk: scale < 1 || Boolean(frame) });
  } finally {
    image.close();
  }
}

/** A JPEG with no metadata, of the best quality that fits `mostBytes` (0 for no limit). */
export async function encode(canvas, mostBytes = 0) {
  let blob;
  for (const quality of mostBytes ? QUALITIES : [LARGE_QUALITY]) {
    blob = await (canvas.convertToBlob?.({ type: "image/jpeg", quality }) ??
      new Promise((done) => canvas.toBlob(done, "image/jpeg", quality)));
    if (blob.size <= mostBytes) break;
  }
  return blob;
}

/** The blob to send: a smaller copy, or the file itself where that is small already or only the server can read it. */
export async function shrink(file, { side = 960, mostBytes = 205_000, keepFitting = false } = {}) {
  try {
    if (!side) return file;
    const { whole, simple } = await inspect(file);
    if (!whole || !simple) return file;
    const canvas = await decode(file, side);
    if (!canvas.shrunk && keepFitting) return file;
    const isSmall = !canvas.shrunk && (!mostBytes || file.size <= mostBytes);
    if (isSmall && !METADATA.test(text(new Uint8Array(await file.arrayBuffer())))) return file;
    return await encode(canvas, mostBytes);
  } catch {
    return file; // the server reads it, or names the cause
  }
}
