/** Works the app as a person would, for the browser tests and the benchmarks. */
import type { Browser, BrowserContext, Locator, Page } from 'playwright-core';

const PATIENCE_MS = 240_000;

/** As a browser is once its user has pressed "Show all panels". */
function chooseAllPanels(): void {
  try {
    localStorage.setItem('tessera-view', 'full');
  } catch {
    // A blank page has no storage.
  }
}

export class AppPage {
  /** Uncaught errors, and errors in the console. */
  readonly errors: string[] = [];
  /** The addresses that could not be loaded. */
  readonly failedLoads: string[] = [];

  private constructor(readonly page: Page) {
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => this.errors.push(error.message));
    page.on('console', (message) => {
      if (message.type() !== 'error') return;
      if (message.text().startsWith('Failed to load resource')) this.failedLoads.push(message.location().url);
      else this.errors.push(message.text());
    });
  }

  /** Pages of one context share their storage, as tabs do. */
  static async open(
    browser: Browser | BrowserContext,
    address: string,
    untilOpen = (app: AppPage): Promise<void> => app.untilReady(),
    isNewcomer = false,
  ): Promise<AppPage> {
    const app = new AppPage(await browser.newPage());
    await app.page.setViewportSize({ width: 1440, height: 900 });
    if (!isNewcomer) await app.page.addInitScript(chooseAllPanels);
    await app.page.goto(address);
    await untilOpen(app);
    return app;
  }

  /** By its whole name, or by the part before a colon, as in "Model: Pocket". */
  button(name: string): Locator {
    const escaped = name.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
    return this.page.getByRole('button', { name: new RegExp(`^${escaped}(: .+)?$`) });
  }

  async chooseRecipe(name: string): Promise<void> {
    // Multi2's recipe tree has a label that begins alike.
    await this.page.getByLabel('Recipe', { exact: true }).selectOption(name);
  }

  /** Until a fresh run has been measured. */
  async untilReady(): Promise<void> {
    await this.page.getByText('Press Play').waitFor();
  }

  async untilPaused(): Promise<void> {
    await this.page.locator('[data-status="paused"]').waitFor();
  }

  async untilStep(step: number): Promise<void> {
    await this.page.waitForFunction(
      (n) => Number(document.querySelector('[data-testid="step"]')?.textContent) >= n,
      step,
    );
  }

  async step(): Promise<number> {
    return Number(await this.page.getByTestId('step').textContent());
  }

  /** Sets fields by their labels. */
  async set(fields: Record<string, string | number | boolean>): Promise<void> {
    await this.page
      .locator('.settings details')
      .evaluate((details: HTMLDetailsElement) => (details.open = true));
    for (const [label, value] of Object.entries(fields)) {
      const field = this.page.getByLabel(label, { exact: true });
      if (typeof value === 'boolean') await field.setChecked(value);
      else if (await field.evaluate(({ tagName }) => tagName === 'SELECT'))
        await field.selectOption(String(value));
      else await field.fill(String(value)).then(() => field.press('Enter'));
    }
  }

  async chooseBackend(label: 'WebGPU' | 'Wasm'): Promise<void> {
    await this.page.getByTestId('badge').click();
    await this.button(label).click();
    await this.page.keyboard.press('Escape');
    await this.untilReady();
  }

  /** Starts a download from the Hub at `address`, and leaves the dialog as it is. */
  async getModel(name: string, address: string, opener = 'Model'): Promise<void> {
    await this.button(opener).click();
    await this.page.getByLabel('Hub address').fill(address);
    await this.page.getByLabel('Hub name').fill(name);
    await this.button('Get').click();
  }

  /** Takes the remote engine's first model, with a tokenizer from the Hub at `address`. */
  async useEngine(tokenizer: string, address: string): Promise<void> {
    await this.button('Model').click();
    await this.button('On a cluster').click();
    await this.page.getByLabel('Its tokenizer on the Hub').fill(tokenizer);
    await this.page.getByLabel('Hub address').fill(address);
    await this.button('Train there').click();
    await this.page.getByRole('dialog').waitFor({ state: 'detached' });
  }

  /** On the page Your tasks. Each waits until what it opened has been read. */
  async openTasks(path: string): Promise<void> {
    await this.page.getByLabel('Open tasks…').setInputFiles(path);
    await this.page.getByTestId('tasks-read').filter({ hasText: 'held out' }).waitFor();
  }

  async openDocuments(folder: string): Promise<void> {
    await this.page.getByLabel('Folder…', { exact: true }).setInputFiles(folder);
    await this.page.getByTestId('documents-read').waitFor();
  }

  /** In the credit lab: measures the shown group to the end. */
  async measure(): Promise<void> {
    await this.button('Measure').click();
    await this.button('Measure').waitFor();
  }

  /** The latest value of a curve, unrounded. */
  async reading(curve: string): Promise<number> {
    const figure = this.page.getByRole('figure', { name: curve });
    return Number(await figure.locator('data').first().getAttribute('value'));
  }
}
