/** Keeps the rest of the site for use offline. The page asks for one file at a time, so bad Wi-Fi loses only that one. */
import { storageTrouble } from '../storage/trouble';
import { ask } from './ask';
import { useOffline } from './offlineStore';

const FIRST_RETRY_MS = 5000;

/** A reader of someone else's page, or one who is saving data, keeps only what they use. */
export function wantsWholeSite(): boolean {
  const { connection } = navigator as { connection?: { saveData?: boolean } };
  return window.top === window && !connection?.saveData;
}

function untilWorthRetrying(ms: number): Promise<void> {
  const signal = AbortSignal.timeout(ms);
  return new Promise((resolve) => {
    addEventListener('online', () => resolve(), { signal });
    signal.addEventListener('abort', () => resolve());
  });
}

/** Does `work` again until the network lets it through. What the browser itself refuses is final. */
export async function persistently<T>(work: () => Promise<T>): Promise<T> {
  for (let ms = FIRST_RETRY_MS; ; ms *= 2) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof DOMException) throw error;
      await untilWorthRetrying(ms);
    }
  }
}

export async function fill(registration: ServiceWorkerRegistration): Promise<void> {
  try {
    for (let isWhole = false; !isWhole;) {
      const { share, hasFetched } = await persistently(() => ask(registration.active!, 'keepNext'));
      isWhole = share === 1;
      if (isWhole || hasFetched || useOffline.getState().share !== undefined) useOffline.setState({ share });
    }
  } catch (error) {
    useOffline.setState({ trouble: storageTrouble(error) });
  }
}
