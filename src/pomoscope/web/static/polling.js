// Asking the server again and again while a view is open.

/** Calls `step` now and after each `delay()` ms. Returns a function that brings the next call forward. */
export function poll(signal, step, delay, onError = () => {}) {
  let wake, hurried;
  (async () => {
    while (!signal.aborted) {
      hurried = false;
      await step().catch(onError);
      if (!hurried) await new Promise((resolve) => setTimeout((wake = resolve), delay()));
    }
  })();
  return () => {
    hurried = true;
    wake?.();
  };
}
