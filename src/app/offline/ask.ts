import type { Answers, Question, Reply } from './protocol';

/** The browser ends a service worker that is busy for five minutes, and no reply comes then. */
const PATIENCE_MS = 5 * 60_000;

export function ask<Asked extends Question>(worker: ServiceWorker, question: Asked): Promise<Answers[Asked]> {
  const { port1, port2 } = new MessageChannel();
  let timer: ReturnType<typeof setTimeout>;
  return new Promise<Answers[Asked]>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error('the service worker did not answer.')), PATIENCE_MS);
    port1.onmessage = ({ data }: MessageEvent<Reply<Asked>>) =>
      'error' in data ? reject(data.error) : resolve(data.answer);
    worker.postMessage(question, [port2]);
  }).finally(() => {
    clearTimeout(timer);
    port1.close();
  });
}
