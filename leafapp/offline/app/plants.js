// The answers and photos on this phone. A plant is one answer; its id begins with its time, so keys sort by age.

import { HOME } from "./install.js";
import { shelf } from "./shared/store.js";
import { zip } from "./shared/zip.js";

const store = shelf(`offline:${HOME.pathname}`);
const plantKey = (id) => `plant/${id}`;
const labelKey = (id) => `label/${id}`;
const photoKey = (id, photo) => `photo/${id}/${photo.id}`;

export const newId = () => `${Date.now().toString(36)}-${crypto.randomUUID().slice(0, 4)}`;

async function ids(kind) {
  const keys = (await store.keys()).filter((key) => key.startsWith(`${kind}/`));
  return keys.map((key) => key.slice(kind.length + 1)).reverse();
}

export async function get(id) {
  const [plant, correction] = await Promise.all([store.get(plantKey(id)), store.get(labelKey(id))]);
  return plant && { ...plant, correction };
}

export async function latest(count) {
  const [every, corrected] = await Promise.all([ids("plant"), ids("label")]);
  const plants = await Promise.all(every.slice(0, count).map(get));
  return { plants: plants.filter(Boolean), total: every.length, corrected: corrected.length };
}

/** Store a plant, with the files of photos that are new in it, by their id. Photos that it no longer has are deleted. */
export function save(plant, blobs = new Map()) {
  return store.update(plantKey(plant.id), (old, others) => {
    const kept = new Set(plant.photos.map((photo) => photo.id));
    for (const photo of old?.photos ?? []) if (!kept.has(photo.id)) others.delete(photoKey(plant.id, photo));
    for (const [id, blob] of blobs) others.set(photoKey(plant.id, { id }), blob);
    return plant;
  });
}

/** What the farmer says it is, as `{ label, name }`; nothing takes that back. */
export const correct = (id, correction) =>
  correction ? store.set(labelKey(id), correction) : store.delete(labelKey(id));

/** All that is stored of one plant, or of every plant: what `erase` and `restore` take. */
export async function snapshot(id) {
  const keys = (await store.keys()).filter((key) => !id || key.split("/")[1] === id);
  return Promise.all(keys.map(async (key) => [key, await store.get(key)]));
}

export const erase = (entries) => store.delete(...entries.map(([key]) => key));
export const restore = (entries) => store.setMany(entries);

/** The corrected plants' photos as a labelled set. A folder's name cannot hold every sign, so a sheet has the labels. */
export async function corrections() {
  const cell = (text) => `"${text.replace(/^(?='*\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  const files = [];
  const rows = ["\ufefffile,variety,plant,site,photographer,split,original"];
  for (const { id, photos, correction } of (await Promise.all((await ids("label")).map(get))).filter(Boolean)) {
    const folder = correction.label.slice(0, 40).replace(/[^\p{L}\p{N}]+/gu, "-");
    for (const photo of photos.filter((photo) => !photo.unused)) {
      const path = `${folder}/${id}/${photo.id}.jpg`;
      files.push([path, await store.get(photoKey(id, photo))]);
      rows.push([path, correction.label, id, "", "", "", ""].map(cell).join(","));
    }
  }
  return zip([...files, ["labels.csv", `${rows.join("\r\n")}\r\n`]]);
}
