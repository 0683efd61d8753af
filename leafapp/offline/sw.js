// Answers from what install.js has stored. It knows no file by name, so it is the same for every model.

const home = new URL(self.registration.scope);

async function stored(request) {
  const { origin, pathname } = new URL(request.url);
  const opensApp = request.mode === "navigate" && origin + pathname.replace(/index\.html$/, "") === home.href;
  const response = await caches.match(opensApp ? home : request.url, { cacheName: `leafapp:${home.pathname}` });
  return response ?? fetch(request);
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", (event) => {
  if (event.request.method === "GET" && event.request.url.startsWith(home.href))
    event.respondWith(stored(event.request));
});
