// Saves and page loads run one at a time, in the order in which they were asked for.

const waiting = [];
let isRunning = false;

/**
 * Run `step` after all earlier ones. A step that fails returns false, and those behind it are then
 * dropped: after a failed save, a key that was typed ahead must not move on to the next student.
 * `otherwise` is called if the step fails or is dropped.
 */
export async function inTurn(step, otherwise = () => {}) {
  waiting.push({ step, otherwise });
  if (isRunning) return;
  setRunning(true);
  try {
    while (waiting.length > 0 && (await waiting[0].step()) !== false) waiting.shift();
  } finally {
    for (const turn of waiting.splice(0)) turn.otherwise();
    setRunning(false);
  }
}

function setRunning(running) {
  isRunning = running;
  document.body.setAttribute("aria-busy", running);
}

window.addEventListener("beforeunload", (event) => {
  if (isRunning) event.preventDefault();
});
