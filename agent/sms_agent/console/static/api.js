// Calls to the console's server.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status; // 0 when the server did not answer
  }
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
};

// Loading the page anew is the one sure way to leave no message in it.
export function signOut() {
  sessionStorage.clear();
  location.reload();
}

export const newName = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16)).join("");

// A value that outlasts a reload, and a function that saves its changes.
export function remembered(name, blank) {
  const value = JSON.parse(sessionStorage.getItem(name)) ?? blank;
  return [value, () => sessionStorage.setItem(name, JSON.stringify(value))];
}

// Stored only while the page reloads, since a duplicated tab gets a copy of the storage.
export const tab = sessionStorage.getItem("tab") ?? newName();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

async function call(path, options, seconds) {
  const headers = { "Content-Type": "application/json" };
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  let response;
  try {
    response = await fetch(`api/${path}`, { ...options, headers, signal: AbortSignal.timeout(seconds * 1000) });
  } catch {
    throw new ApiError("The console's server does not answer.", 0);
  }
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new ApiError(body.error ?? `The server answered ${response.status}.`, response.status);
  return body;
}

export const get = (path) => call(path, {}, 10);

// Texts and searches travel in a body, so that they stay out of any proxy's log.
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) }, 60);

// Asks until the server knows the outcome. `body.request` names the job, so asking twice does it once.
export async function finished(path, body, progress) {
  const started = performance.now();
  const ticker = setInterval(() => progress(Math.round((performance.now() - started) / 1000)), 1000);
  try {
    for (let { again } = body; ; again = true) {
      try {
        const answer = await post(path, { ...body, again });
        if (!answer.pending) return answer;
      } catch (error) {
        if (![0, 502, 504].includes(error.status)) throw error;
        await new Promise((resolve) => setTimeout(resolve, 1000));
      }
    }
  } finally {
    clearInterval(ticker);
  }
}

// Wraps a request so that an answer overtaken by a later request comes back as null.
export function latestOnly(request) {
  let newest = 0;
  return async (...args) => {
    const mine = ++newest;
    const answer = await request(...args);
    return mine === newest ? answer : null;
  };
}
