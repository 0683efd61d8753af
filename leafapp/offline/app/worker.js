// Runs the model's graph away from the page. Every threshold and rule is in that graph; this only names its outputs.

import { keyOf } from "./fault.js";
import { read } from "./install.js";
import * as ort from "./onnxruntime.js";
import { pixelsOf, thumbnails } from "./photo.js";
import { encode } from "./shared/decoding.js";

let session;
let legend;

async function run(pixels, size, states, count) {
  const earlier = new Float32Array(states.flatMap((state) => [...state]));
  return session.run({
    pixels: new ort.Tensor("uint8", pixels, [legend.side, legend.side, 4]),
    size: new ort.Tensor("int32", size, [2]),
    earlier: new ort.Tensor("float32", earlier, [states.length, legend.state]),
    count: new ort.Tensor("int32", [count], [1]),
  });
}

function named(outputs) {
  const verdict = legend.verdicts[outputs.verdict.data[0]];
  const candidates = Array.from(outputs.ranking.data, (index, place) => {
    const wording = legend.wordings[outputs.wordings.data[place]];
    return {
      kind: legend.kinds[index],
      probability: outputs.probabilities.data[index],
      percent: wording.percent,
      confidence: outputs.named.data[place] ? wording.named : wording.offered,
    };
  });
  return {
    answer: { verdict, candidates, advice: legend.advice.filter((_, place) => outputs.advice.data[place]) },
    unused: Array.from(outputs.unused.data, (index) => legend.reasons[index]),
  };
}

const tasks = {
  async start({ parts }) {
    legend = JSON.parse(new TextDecoder().decode(await read(parts.legend)));
    ort.env.wasm.numThreads = 1; // threads need headers that static hosts do not send, and hang in Safari
    ort.env.wasm.wasmBinary = await read(parts.runtime);
    const externalData = await Promise.all(
      legend.weights.map(async (path) => ({ path, data: await read(parts[path]) })),
    );
    session = await ort.InferenceSession.create(await read(parts.graph), { externalData, logSeverityLevel: 4 });
    // The runtime has its own copies. Without this, these 40 MB would wait for a collection.
    for (const data of [ort.env.wasm.wasmBinary, ...externalData.map((each) => each.data)]) data.buffer.transfer?.(0);
  },

  /** A photo, and the answer from it and the plant's other photos. */
  async add({ file, states }) {
    const { canvas, pixels } = await pixelsOf(file, legend.side);
    const saved = encode(canvas);
    const outputs = await run(pixels, [canvas.height, canvas.width], states, states.length + 1);
    const pictures = await thumbnails(canvas, outputs.found.data[0] ? outputs : null, legend.margin);
    return { ...named(outputs), blob: await saved, photo: { name: file.name, state: outputs.state.data, ...pictures } };
  },

  /** The answer from photos that were seen before. */
  async again({ states }) {
    const { side } = legend;
    return named(await run(new Uint8Array(side * side * 4), [side, side], states, states.length));
  },
};

self.onmessage = async ({ data: { task, values }, ports: [port] }) => {
  try {
    port.postMessage({ result: await tasks[task](values) });
  } catch (error) {
    port.postMessage({ fault: keyOf(error) });
  }
};
