// Calls to the HTTP API. A refusal becomes an Error with its status, and the server's words, code, field and values.

export function url(path, query = {}) {
  const pairs = Object.entries(query).filter(([, value]) => value != null);
  return `/api${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

export const filePath = (name) => name.split("/").map(encodeURIComponent).join("/");

export const keyOf = ({ source, frame }) => ({ source, frame });

export const sameKey = (a, b) => a.source === b.source && (a.frame ?? null) === (b.frame ?? null);

export const pictureUrl = (id, result, size) => url(`${batchPath(id)}/picture`, { ...keyOf(result), size });

export const refusal = (status, reply) =>
  Object.assign(new Error(reply?.detail ?? `HTTP ${status}`), status ? reply : { code: "offline" }, { status });

export const batchPath = (id) => `/batches/${encodeURIComponent(id)}`;

/** Names one wish for a batch, so that the server makes one however often it is asked. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(refusal(0)));
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

/** `body` is a record, or a file that is sent as it is. */
export async function call(method, path, query, body) {
  const response = await request(url(path, query), {
    method,
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => call("GET", path, query);

/** Send a file and hear of the bytes as they go, which `fetch` does not tell. */
export function upload(address, file, signal, onBytes) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    const abort = () => sending.abort();
    sending.open("POST", address);
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onBytes(event.loaded);
    sending.onloadend = () => {
      signal.removeEventListener("abort", abort);
      if (sending.status === 200) resolve();
      else reject(refusal(sending.status, sending.response));
    };
    signal.addEventListener("abort", abort);
    sending.send(file);
  });
}

/** The server's settings, filled in before the first view is shown. */
export const about = {};
