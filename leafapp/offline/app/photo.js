// From a file to the graph's pixels, and from its mask to a picture.

import { Fault } from "./fault.js";
import { ended } from "./jpeg.js";
import { decode } from "./shared/decoding.js";

const THUMBNAIL_SIDE = 320;
const ICON_SIDE = 96;

/** Upright, in sRGB, on white and at most `side` long. `pixels` is a square of that side with it at the top left. */
export async function pixelsOf(file, side) {
  const [one, other] = await ended(file);
  const photo = await shrunk(one, side);
  if (other && (await shrunk(other, side)).pixels.some((value, place) => value !== photo.pixels[place])) {
    throw new Fault("offline.cut_short");
  }
  return photo;
}

async function shrunk(file, side) {
  const canvas = await decode(file, side).catch(() => {
    throw new Fault("offline.unreadable");
  });
  return { canvas, pixels: new Uint8Array(canvas.getContext("2d").getImageData(0, 0, side, side).data.buffer) };
}

/** Data URLs, for the card and for a list, of the leaf with its edge in yellow on black, or of the whole photo. */
export async function thumbnails(photo, leaf, margin) {
  const [left, top, right, bottom] = leaf?.box.data ?? [0, 0, photo.width, photo.height];
  const room = margin * Math.max(right - left, bottom - top);
  const [x, y] = [Math.max(0, left - room), Math.max(0, top - room)];
  const [width, height] = [Math.min(photo.width, right + room) - x, Math.min(photo.height, bottom + room) - y];
  const scale = Math.min(1, THUMBNAIL_SIDE / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  const pen = canvas.getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(photo, x, y, width, height, 0, 0, canvas.width, canvas.height);
  if (leaf) {
    const place = [left - x, top - y, right - left, bottom - top].map((length) => length * scale);
    outline(pen, leaf.mask, place);
  }
  return { picture: await asUrl(canvas), icon: await asUrl(await decode(canvas, ICON_SIDE)) };
}

async function asUrl(canvas) {
  return new FileReaderSync().readAsDataURL(await canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 }));
}

function outline(pen, { data, dims: [rows, columns] }, [left, top, width, height]) {
  const inside = (row, column) => column >= 0 && column < columns && data[row * columns + column];
  const edge = new Path2D();
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      if (!inside(row, column)) continue;
      if (inside(row - 1, column) && inside(row + 1, column) && inside(row, column - 1) && inside(row, column + 1))
        continue;
      edge.rect(left + ((column + 0.5) * width) / columns - 1, top + ((row + 0.5) * height) / rows - 1, 2, 2);
    }
  }
  pen.lineWidth = 2;
  pen.stroke(edge);
  pen.fillStyle = "#ffe100";
  pen.fill(edge);
}
