/** What the soak reads off a tab. */
import type { Browser, BrowserContext, CDPSession, Page } from 'playwright-core';
import { sum } from '../../src/trace/statistics';

/** The page's globals that TypeScript does not know. */
interface Watched {
  keptSteps: number;
  performance: { measureUserAgentSpecificMemory(): Promise<{ bytes: number }> };
}

export class Gauges {
  private constructor(
    private readonly page: Page,
    private readonly ofBrowser: CDPSession,
    private readonly ofPage: CDPSession,
  ) {}

  /** No panel says how many steps are kept, so this overhears the trainer's reports. */
  static async install(context: BrowserContext): Promise<void> {
    await context.addInitScript(() => {
      window.Worker = class extends Worker {
        constructor(...given: ConstructorParameters<typeof Worker>) {
          super(...given);
          this.addEventListener('message', ({ data }) => {
            const kept = data?.value?.trace?.kept;
            if (kept) (window as unknown as Watched).keptSteps = kept.length;
          });
        }
      };
    });
  }

  static async on(browser: Browser, page: Page): Promise<Gauges> {
    return new Gauges(page, await browser.newBrowserCDPSession(), await page.context().newCDPSession(page));
  }

  async keptSteps(): Promise<number> {
    const count = await this.page.evaluate(() => (window as unknown as Watched).keptSteps);
    if (!count)
      throw new Error("No report of the trainer's had a list of kept steps. Has its shape changed?");
    return count;
  }

  /** Of all the browser's processes so far. Other work on the machine disturbs it less than it does the clock. */
  async cpuMs(): Promise<number> {
    const { processInfo } = await this.ofBrowser.send('SystemInfo.getProcessInfo');
    return 1000 * sum(processInfo.map(({ cpuTime }) => cpuTime));
  }

  /** After a collection. The bytes are those of the page and its workers, with their Wasm memory. */
  async memory(): Promise<{ megabytes: number; nodes: number; listeners: number }> {
    await this.ofPage.send('HeapProfiler.collectGarbage');
    const { bytes } = await this.page.evaluate(() =>
      (window as unknown as Watched).performance.measureUserAgentSpecificMemory(),
    );
    const { nodes, jsEventListeners } = await this.ofPage.send('Memory.getDOMCounters');
    return { megabytes: bytes / 1e6, nodes, listeners: jsEventListeners };
  }
}
