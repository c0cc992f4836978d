// Calls the public API, and asks for a key when the service wants one.

import { $, make } from "./dom.js";

const KEY = "nstar.key";
const RETRY_MS = 1000;

export class Problem extends Error {
  constructor(message, field = "", status = 0) {
    super(message);
    Object.assign(this, { field, status });
  }
}

async function request(path, { body, signal, method = body ? "POST" : "GET" } = {}) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const isJson = body && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const sent = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`v1/${path}`, sent).catch((error) => {
    throw signal?.aborted ? error : new Problem("The service is not answering. Try again soon.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (key === sessionStorage.getItem(KEY)) await askForKey(Boolean(key));
    return request(path, { body, signal, method });
  }
  const problem = await response.json().catch(() => ({}));
  const first = problem.errors?.[0];
  const message = first?.message ?? problem.detail ?? `The service answered ${response.status}.`;
  throw new Problem(message, first?.field, response.status);
}

export async function call(path, options) {
  return (await request(path, options)).json();
}

export async function download(path, body, name) {
  const href = URL.createObjectURL(await (await request(path, { body })).blob());
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The job each time it moves, through lost connections. EventSource could not send the key. */
export async function* follow(id, signal) {
  while (true) {
    try {
      const response = await request(`jobs/${encodeURIComponent(id)}/events`, { signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let unread = "";
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        const lines = (unread + part.value).split("\n");
        unread = lines.pop();
        const latest = lines.findLast((line) => line.startsWith("data:"));
        if (latest) yield JSON.parse(latest.slice("data:".length));
      }
    } catch (error) {
      if (signal.aborted || (error.status >= 400 && error.status < 500)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

let asking = null;

function askForKey(refused) {
  const dialog = $("#key");
  asking ??= new Promise((resolve, reject) => {
    $(".problem", dialog).textContent = refused ? "The service does not know that key." : "";
    $("form", dialog).onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, event.target.elements.key.value.trim());
      event.target.reset();
      $("#forget-key").hidden = false;
      dialog.close();
      resolve();
    };
    dialog.oncancel = () => reject(new Problem("The service needs an API key.", "", 401));
    dialog.showModal();
  }).finally(() => (asking = null));
  return asking;
}

$("#forget-key").hidden = !sessionStorage.getItem(KEY);
$("#forget-key").onclick = () => {
  sessionStorage.clear();
  location.assign(location.pathname);
};
