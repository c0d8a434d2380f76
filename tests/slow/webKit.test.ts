import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { aptInstall, onPath } from '../../scripts/chrome';
import { serveApp } from '../support/page';
import { freePort } from '../support/servers';

const PATIENT = { timeout: 240_000, interval: 500 };
const isInstalled = () => ['WebKitWebDriver', 'xvfb-run'].every((name) => onPath(name).some(existsSync));

/** Debian's WebKitGTK, by plain WebDriver, since Playwright drives only its own build. */
async function openInWebKit(address: string) {
  const port = await freePort();
  const driver = spawn('xvfb-run', ['-a', 'WebKitWebDriver', `--port=${port}`], {
    detached: true,
    stdio: 'ignore',
  });
  onTestFinished(() => void process.kill(-driver.pid!));
  async function post(path: string, body: object) {
    const response = await fetch(`http://127.0.0.1:${port}/${path}`, {
      method: 'POST',
      body: JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(JSON.stringify(value));
    return value;
  }
  const binary = readdirSync('/usr/lib')
    .flatMap((folder) =>
      ['4.1', '4.0'].map((version) => `/usr/lib/${folder}/webkit2gtk-${version}/MiniBrowser`),
    )
    .find(existsSync);
  const capabilities = { alwaysMatch: { 'webkitgtk:browserOptions': { binary, args: ['--automation'] } } };
  const { sessionId } = await vi.waitFor(() => post('session', { capabilities }), {
    timeout: 60_000,
    interval: 500,
  });
  const command = (name: string, body = {}) => post(`session/${sessionId}/${name}`, body);
  await command('url', { url: address });
  return command;
}

test('WebKit goes from a first visit to a session’s credit, and measures', async ({ skip }) => {
  skip(!isInstalled() && !aptInstall('webkit2gtk-driver xvfb xauth'), 'WebKitGTK cannot be installed here.');
  const site = await serveApp();
  onTestFinished(() => site.close());
  const command = await openInWebKit(site.address);
  const text = () => command('execute/sync', { script: 'return document.body.innerText', args: [] });
  const until = (words: RegExp) => expect.poll(text, PATIENT).toMatch(words);
  async function click(label: string) {
    const found = await command('element', {
      using: 'xpath',
      value: `//button[starts-with(normalize-space(.), "${label}")]`,
    });
    await command(`element/${Object.values(found)[0]}/click`);
  }

  await until(/Press Play/);
  await click('Watch a toy agent learn');
  await until(/It learnt to choose the right source[^]*advantage is \+/);
  // A driven WebKit is always a private one, which stores no files.
  await until(/Not saved, because the browser’s storage failed/);
  await click('Credit lab');
  await until(/Was the credit deserved/);
  await click('Measure');
  await until(/32 continuations from each cut/);
});
