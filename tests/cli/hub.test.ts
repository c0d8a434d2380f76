import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectRefusal, jsonLines, tessera } from '../support/cli';
import { expectClose, expectedOf, fixture, scratch } from '../support/fixtures';

/** A stand-in for the Hub on loopback, with one repository. */
async function standIn() {
  const hub = { fault: '', downloads: 0, commit: 'a'.repeat(40) };
  const server = createServer((request, response) => {
    const [, name] = /^\/test\/qwen3\/resolve\/\w+\/([\w.-]+)$/.exec(request.url!) ?? [];
    if (!name || !existsSync(fixture('qwen3', name))) return response.writeHead(name ? 404 : 401).end();
    const bytes = readFileSync(fixture('qwen3', name));
    const hash = createHash('sha256').update(bytes).digest('hex');
    response.writeHead(200, {
      'x-repo-commit': hub.commit,
      'x-linked-etag': `"${hash}"`,
      'content-length': bytes.length,
    });
    if (request.method === 'HEAD') return response.end();
    hub.downloads++;
    const fault = name.endsWith('.safetensors') && hub.fault;
    if (fault === 'cut off') return response.write(bytes.subarray(0, 1000), () => response.destroy());
    response.end(fault === 'corrupt' ? bytes.fill(0, 5000, 5100) : bytes);
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());

  const [cache, input] = [scratch(), join(scratch(), 'in.jsonl')];
  writeFileSync(input, JSON.stringify({ ids: expectedOf('qwen3').ids[1] }));
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    HF_HUB_CACHE: cache,
    HF_HUB_OFFLINE: '',
    HF_TOKEN: '',
  };
  return {
    hub,
    server,
    cache,
    score: (name = 'test/qwen3') => tessera(['score', input, '--model', name, '--json'], env),
  };
}

test('a model loads by its Hub name, downloads once, and works with no Hub even after a failed update', async () => {
  const { hub, server, score } = await standIn();
  const lines = jsonLines(await score());
  expectClose(lines[0].logprobs, expectedOf('qwen3').logprobs.full[1], 1e-4);
  const { downloads } = hub;
  expect(jsonLines(await score())).toEqual(lines);
  expect(hub.downloads).toBe(downloads);
  Object.assign(hub, { commit: 'b'.repeat(40), fault: 'cut off' });
  expectRefusal(await score(), 'did not download');
  server.close();
  expect(jsonLines(await score())).toEqual(lines);
});

test.each(['cut off', 'corrupt'])(
  'a download that is %s is refused, and does not poison the cache',
  async (fault) => {
    const { hub, cache, score } = await standIn();
    hub.fault = fault;
    expectRefusal(await score(), 'test/qwen3', '.safetensors did not download');
    expect(readdirSync(cache, { recursive: true }).filter((name) => /of-00003/.test(String(name)))).toEqual(
      [],
    );
    hub.fault = '';
    expect(jsonLines(await score())).toHaveLength(1);
  },
);

test('a name that the Hub refuses is explained', async () => {
  expectRefusal(await (await standIn()).score('test/missing'), 'test/missing', '401', 'gated');
});
