// Gets a release onto the phone. Its files are stored one by one, under names that no other release uses, and its
// page last. So a broken download loses one part at most, and the app is always one release, whole.

import { Fault } from "./fault.js";

export const HOME = new URL("../", import.meta.url);
export const VERSION = new URL(".", import.meta.url).pathname.split("/").at(-2);
const PREFIX = "leafapp:";
const CACHE = PREFIX + HOME.pathname;
const DIGEST = "x-sha256";
const SILENCE_MS = 30_000;

/** The version that starts with no link, if there is one. */
export async function installed() {
  return (await caches.match(HOME, { cacheName: CACHE }))?.headers.get("x-version");
}

/** Store the host's release, unless it is stored already, and give its version. The old one goes after `unneeded()`. */
export function install(onProgress, unneeded) {
  return navigator.locks.request(CACHE, async () => {
    const current = await installed();
    if ((await (await download("version.txt")).text()).trim() === current) return current;
    const { version, files } = JSON.parse(await (await download("release.json")).text());
    const cache = await caches.open(CACHE);
    const stored = new Set((await cache.keys()).map((request) => request.url));
    const missing = files.filter((file) => !stored.has(new URL(file.url, HOME).href));

    const held = await everyStoredFile();
    const total = files.reduce((sum, file) => sum + file.bytes, 0);
    let done = total - missing.reduce((sum, file) => sum + (held.has(file.sha256) ? 0 : file.bytes), 0);
    for (const file of missing) {
      let response = held.get(file.sha256)?.clone();
      if (!response) {
        response = await checked(file, (bytes) => onProgress(done + bytes, total));
        done += file.bytes;
      }
      await cache.put(new URL(file.url, HOME), response);
    }

    const page = await (await download("index.html")).text();
    if (!page.includes(version)) throw new Fault("offline.damaged");
    const headers = { "content-type": "text/html; charset=utf-8", "x-version": version };
    await cache.put(HOME, new Response(page, { headers }));
    await unneeded();
    const wanted = new Set([HOME.href, ...files.map((file) => new URL(file.url, HOME).href)]);
    for (const url of stored) if (!wanted.has(url)) await cache.delete(url);
    return version;
  });
}

/** One of the large files, put together from its parts. */
export async function read(parts) {
  const responses = await Promise.all(parts.map((part) => caches.match(new URL(part, HOME), { cacheName: CACHE })));
  if (responses.includes(undefined)) {
    // So that the next start fetches what is missing.
    if ((await installed()) === VERSION) await (await caches.open(CACHE)).delete(HOME);
    throw new Fault("offline.damaged");
  }
  const blobs = await Promise.all(responses.map((response) => response.blob()));
  return new Uint8Array(await new Blob(blobs).arrayBuffer());
}

/** By digest, from every model of this host: they all have the same backbone. */
async function everyStoredFile() {
  const held = new Map();
  for (const name of (await caches.keys()).filter((name) => name.startsWith(PREFIX))) {
    for (const response of await (await caches.open(name)).matchAll()) held.set(response.headers.get(DIGEST), response);
  }
  return held;
}

async function checked({ url, sha256, type, gzipped }, onBytes) {
  const sent = await download(url, onBytes, gzipped ? "no-store" : "no-cache");
  const stream = gzipped ? sent.stream().pipeThrough(new DecompressionStream("gzip")) : sent.stream();
  const data = await new Response(stream).arrayBuffer().catch(() => new ArrayBuffer(0));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", data));
  if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== sha256) {
    throw new Fault("offline.damaged");
  }
  const response = new Response(data, { headers: { "content-type": type, [DIGEST]: sha256 } });
  data.transfer?.(0); // frees it now; the response has a copy
  return response;
}

/** A weak link often goes silent and never fails, so silence counts as failure. */
async function download(url, onBytes = () => {}, cache = "no-store") {
  const control = new AbortController();
  const patience = () => setTimeout(() => control.abort(), SILENCE_MS);
  let timer = patience();
  try {
    const response = await fetch(new URL(url, HOME), { cache, signal: control.signal });
    if (!response.ok) throw new Fault(response.status === 404 ? "offline.damaged" : "offline.broken_off");
    const reader = response.body.getReader();
    const chunks = [];
    let bytes = 0;
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      clearTimeout(timer);
      timer = patience();
      chunks.push(next.value);
      bytes += next.value.length;
      onBytes(bytes);
    }
    return new Blob(chunks);
  } catch (error) {
    throw error instanceof Fault ? error : new Fault("offline.broken_off");
  } finally {
    clearTimeout(timer);
  }
}
