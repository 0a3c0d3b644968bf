/** Does some work again and again, one round at a time, until the signal. A round that fails is skipped. */
export async function every(milliseconds, signal, work) {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (!signal.aborted)
      await Promise.resolve()
        .then(work)
        .catch(() => {});
  }
}
