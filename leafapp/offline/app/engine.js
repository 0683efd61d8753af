// The page's handle on the worker.

import { Fault } from "./fault.js";

export class Engine {
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  #failed = new Promise((_, reject) => {
    this.#worker.onerror = () => reject(new Fault("offline.failed"));
  });

  /** Call one of worker.js's tasks. */
  call(task, values) {
    const { port1, port2 } = new MessageChannel();
    const reply = new Promise((resolve, reject) => {
      port1.onmessage = ({ data }) => {
        port1.close();
        if (data.fault) reject(new Fault(data.fault));
        else resolve(data.result);
      };
    });
    this.#worker.postMessage({ task, values }, [port2]);
    return Promise.race([reply, this.#failed]);
  }

  stop() {
    this.#worker.terminate();
  }
}
