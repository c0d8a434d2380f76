/**
 * The service worker. It serves one version of the site's own files, and passes no other request through itself.
 * A new version waits until no tab has the old one, so a tab can always load the rest of its own.
 */
import { ISOLATION } from '../../../run/isolation';
import type { Answers, Question, Reply, SiteList } from '../protocol';
import { SiteCache } from './siteCache';

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the build. */
declare const SITE_LIST: SiteList;

const { scope } = self.registration;
const site = new SiteCache(scope, SITE_LIST);

/** Gives the page threads on a host that sends no headers for them. A host that has a policy of its own keeps it. */
function isolated(response: Response): Response {
  if (response.status !== 200) return response;
  const headers = new Headers(response.headers);
  for (const [name, value] of Object.entries(ISOLATION)) if (!headers.has(name)) headers.set(name, value);
  return new Response(response.body, { headers });
}

async function takeOver(): Promise<Answers['takeOver']> {
  const tabs = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  const otherTabs = tabs.filter(({ url }) => site.fileAt(url)).length - 1;
  if (otherTabs <= 0) void self.skipWaiting();
  return { otherTabs };
}

const ANSWERS = { keepNext: () => site.keepNext(), takeOver };

async function replyTo(question: Question): Promise<Reply<Question>> {
  try {
    return { answer: await ANSWERS[question]() };
  } catch (error) {
    return { error: error as Error };
  }
}

self.addEventListener('install', (event) => event.waitUntil(site.install()));

self.addEventListener('activate', (event) =>
  event.waitUntil(Promise.all([self.clients.claim(), site.dropOtherVersions()])),
);

self.addEventListener('fetch', (event) => {
  const { request } = event;
  const file = request.method === 'GET' && site.fileAt(request.url);
  if (!file) return;
  const response = site.read(file).catch(() => fetch(request));
  event.respondWith(response.then(isolated));
});

self.addEventListener('message', (event) =>
  event.waitUntil(replyTo(event.data).then((reply) => event.ports[0].postMessage(reply))),
);
