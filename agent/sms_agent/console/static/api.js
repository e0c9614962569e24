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

// Wraps a request so that an answer overtaken by a later request comes back as null.
export function latestOnly(request) {
  let newest = 0;
  return async (...args) => {
    const mine = ++newest;
    const answer = await request(...args);
    return mine === newest ? answer : null;
  };
}
