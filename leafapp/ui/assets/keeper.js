// On every page but Train: sends the visitor's own models to a server that lacks them.

import { client, wake } from "./shelf.js";

let started = false;

export default function ({ data }) {
  const isNew = !started || client.screen;
  Object.assign(client, data, { screen: null });
  started = true;
  if (isNew || data.fresh) wake();
}
