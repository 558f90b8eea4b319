// What the browser keeps for one marker of one class: typed text, and edits that were not saved.

const PREFIX = `grader ${document.body.dataset.storage} `;

export function write(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // The browser's storage is full or switched off. The page itself still holds the value.
  }
}

export function read(name) {
  return JSON.parse(available()?.getItem(PREFIX + name) ?? "null");
}

export function remove(name) {
  available()?.removeItem(PREFIX + name);
}

/** All values whose names start with `start`. */
export function readAll(start) {
  const keys = Object.keys(available() ?? {}).filter((key) => key.startsWith(PREFIX + start));
  return keys.map((key) => read(key.slice(PREFIX.length)));
}

function available() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}
