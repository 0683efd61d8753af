// The page: its state, and what each tap does to it.

import { Engine } from "./engine.js";
import { Fault, keyOf } from "./fault.js";
import { HOME, install, installed, VERSION as version } from "./install.js";
import * as plants from "./plants.js";
import { saveAs } from "./shared/zip.js";
import { lacking } from "./support.js";
import { viewOf } from "./view.js";

const ROWS = 20;
const RETRY_MS = 8000;
const UPDATE_WAIT_MS = 8000; // a new model that comes this soon is in place before the page says that it is ready
const OPEN_PLANT = `leafapp:${HOME.pathname}`; // a phone that is short of memory closes the page for the camera
const LANGUAGE = "leafapp:language";

const page = await (await fetch(new URL("page.json", import.meta.url))).json();
const draw = viewOf(page);
const state = { version, stage: "downloading", rows: ROWS, earlier: { plants: [], total: 0 }, waiting: 0 };
let touched = false;
let queue = Promise.resolve();
let engine;
let undone;
let installPrompt;

function show(changes) {
  draw(Object.assign(state, changes));
  document.documentElement.dataset.offline = state.stage;
}

function chooseLanguage() {
  const wishes = [new URLSearchParams(location.search).get("lang"), remembered(), ...navigator.languages];
  return wishes.map((wish) => wish?.split("-")[0]).find((wish) => Object.hasOwn(page.messages, wish)) ?? "en";
}

function remembered() {
  try {
    return localStorage.getItem(LANGUAGE);
  } catch {
    return null; // storage is blocked, which `start` tells
  }
}

async function open(plant) {
  state.plant = plant;
  sessionStorage.setItem(OPEN_PLANT, plant?.id ?? "");
  show({ earlier: await plants.latest(state.rows), hidden: false });
}

/** One change at a time, in the order asked for. */
function inTurn(work) {
  queue = queue.then(work).catch((error) => {
    show({ problems: [...(state.problems ?? []), { key: keyOf(error) }] });
    scrollTo(0, 0);
  });
}

function started() {
  if (!engine) {
    const worker = new Engine();
    engine = worker.call("start", page).then(
      () => worker,
      (error) => {
        worker.stop();
        engine = null;
        throw error;
      },
    );
  }
  return engine;
}

function judged(plant, photos, { answer, unused }) {
  return {
    ...plant,
    photos: photos.map((photo, place) => ({ ...photo, unused: unused[place] })),
    answer: { ...page.answer, ...answer, file: photos[0].name },
  };
}

async function take(file, samePlant) {
  const blank = { id: plants.newId(), time: Date.now(), version, model: page.model, photos: [] };
  const before = samePlant ? await plants.get(state.plant?.id) : blank; // another tab may have changed it
  if (!before) return take(file, false);
  const blobs = new Map();
  let plant;
  try {
    if (before.photos.length >= page.most_photos) throw new Fault("offline.enough_photos");
    await stored;
    const seen = await (await started()).call("add", { file, states: before.photos.map((photo) => photo.state) });
    plant = judged(before, [...before.photos, { ...seen.photo, id: blank.id }], seen);
    blobs.set(blank.id, seen.blob);
  } catch (error) {
    if (samePlant) return show({ problems: [...state.problems, { file: file.name, key: keyOf(error) }] });
    plant = {
      ...blank,
      answer: { ...page.answer, file: file.name, verdict: "error", fault: keyOf(error), candidates: [] },
    };
  }
  try {
    await plants.save(plant, blobs);
  } catch (error) {
    plant.unsaved = keyOf(error); // the answer is still good
  }
  await open(plant);
  const added = plant.photos.at(-1);
  if (added?.unused) [...document.querySelectorAll(".unused")].at(-1)?.scrollIntoView({ block: "center" });
}

async function undoably(id, change) {
  const before = await plants.snapshot(id);
  const open = state.plant?.id;
  await change(before);
  undone = { before, open };
  show({ undo: true });
  scrollTo(0, 0);
}

const erase = (id) =>
  undoably(id, async (entries) => {
    await plants.erase(entries);
    await open(null);
  });

const taps = {
  lang(language) {
    show({ language });
    history.replaceState(null, "", location.pathname);
    localStorage.setItem(LANGUAGE, language);
  },
  install() {
    installPrompt.prompt();
    show({ installable: false });
  },
  reload: () => location.reload(),
  more() {
    state.rows += ROWS;
    inTurn(() => open(state.plant));
  },
  open: (id) =>
    inTurn(async () => {
      await open(await plants.get(id));
      scrollTo(0, 0);
    }),
  remove(place) {
    const { id } = state.plant.photos[place];
    inTurn(async () => {
      const plant = await plants.get(state.plant.id);
      const photos = plant?.photos.filter((photo) => photo.id !== id);
      if (!photos?.length || photos.length === plant.photos.length) return;
      await undoably(plant.id, async () => {
        const seen = await (await started()).call("again", { states: photos.map((photo) => photo.state) });
        await open(await plants.save(judged(plant, photos, seen)));
      });
    });
  },
  erase: (id) => inTurn(() => state.plant?.id === id && erase(id)),
  eraseAll: () => inTurn(() => state.earlier.total && erase()),
  undo: () =>
    inTurn(async () => {
      await plants.restore(undone.before);
      state.undo = false;
      await open(await plants.get(undone.open));
    }),
  uncorrect: () => correct(null),
  share: () =>
    inTurn(async () => {
      const name = `leafapp-photos-${new Date().toISOString().slice(0, 10)}.zip`;
      const files = [new File([await plants.corrections()], name, { type: "application/zip" })];
      try {
        await navigator.share({ files });
      } catch (error) {
        if (error.name !== "AbortError") saveAs(files[0], name); // Android's Chrome shares no zip
      }
    }),
};

function correct(correction) {
  const { id } = state.plant;
  inTurn(async () => {
    await plants.correct(id, correction);
    await open(await plants.get(id));
  });
}

document.addEventListener("click", ({ target }) => {
  touched = true;
  const [name, value] = target.closest("[data-tap]")?.dataset.tap.split(":") ?? [];
  taps[name]?.(value);
});

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file" || !target.files.length) return;
  const files = [...target.files];
  const samePlant = "samePlant" in target.dataset;
  touched = true;
  state.rows = Math.max(ROWS, state.waiting + files.length); // every answer of a batch is listed
  target.value = "";
  show({ waiting: state.waiting + files.length, problems: [], undo: false, hidden: !samePlant });
  scrollTo(0, 0); // `hidden`: the last plant's answer must not pass for this one's
  for (const file of files) inTurn(() => take(file, samePlant).finally(() => show({ waiting: state.waiting - 1 })));
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(event.target);
  const typed = fields.get("other").trim();
  const isMeant = (kind) =>
    typed
      ? [kind.label, ...Object.values(kind.name)].some((name) => name.toLowerCase() === typed.toLowerCase())
      : kind.label === fields.get("label");
  const name = Object.fromEntries(Object.keys(page.messages).map((language) => [language, typed]));
  const kind = page.kinds.find(isMeant) ?? (typed && { label: typed, name });
  if (kind) correct(kind);
  else event.target.elements.label.focus();
});

addEventListener("beforeinstallprompt", (event) => {
  event.preventDefault();
  installPrompt = event;
  show({ installable: true });
});

function pause() {
  return new Promise((resolve) => {
    setTimeout(resolve, RETRY_MS);
    addEventListener("online", resolve, { once: true });
  });
}

async function fetchRelease() {
  await navigator.serviceWorker.register(new URL("sw.js", HOME)).catch((error) => {
    if (error.name === "TypeError") throw new Fault("offline.broken_off");
    throw new Fault("offline.no_storage");
  });
  const status = document.querySelectorAll("[data-region=status]");
  const inUse = () => touched && engine;
  const onProgress = (done, total) => {
    Object.assign(state, { trouble: null, progress: { done: Math.min(done, total), total } });
    draw(state, status);
  };
  const newest = await install(onProgress, () => inUse() && engine.catch(() => {}));
  await navigator.serviceWorker.ready;
  if (newest !== version && !inUse()) {
    location.reload();
    await new Promise(() => {});
  }
  show({ progress: null, trouble: null, newer: newest !== version });
}

/** Until this release is on the phone. It gives the search for a newer one, which goes on meanwhile. */
async function store() {
  if ((await installed()) === version) {
    show({ stage: "starting" });
    const told = (error) => show({ trouble: state.progress && keyOf(error), progress: null });
    return { update: fetchRelease().catch(told) };
  }
  for (;;) {
    try {
      await fetchRelease();
      show({ stage: "starting" });
      return {};
    } catch (error) {
      show({ trouble: keyOf(error) });
      await (state.trouble === "offline.broken_off" ? pause() : new Promise(() => {}));
    }
  }
}

async function start() {
  const lack = lacking();
  if (lack) throw new Fault(lack);
  const earlier = async () => {
    if (location.search.includes("lang=")) localStorage.setItem(LANGUAGE, state.language); // the home screen's link has none
    await open(await plants.get(sessionStorage.getItem(OPEN_PLANT)));
  };
  await earlier().catch((error) => {
    throw new Fault(error.name === "SecurityError" ? "offline.no_storage" : keyOf(error));
  });
  return store();
}

show({ language: chooseLanguage(), problems: [], standalone: matchMedia("(display-mode: standalone)").matches });
const stored = start();
try {
  const { update } = await stored;
  await Promise.all([started(), Promise.race([update, new Promise((done) => setTimeout(done, UPDATE_WAIT_MS))])]);
  show({ stage: "ready" });
} catch (error) {
  show({ stage: "failed", trouble: keyOf(error) });
}
