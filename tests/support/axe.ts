import axe from 'axe-core';
import type { Page } from 'playwright-core';

/** Rules that axe leaves out by default, and that are wanted here as well. */
const ADDED = { 'label-content-name-mismatch': { enabled: true } };

/** The serious and critical findings on the page as it stands, in the light theme and in the dark one. */
export async function findingsOn(page: Page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const findings: string[] = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(
      async (rules) => (await window.axe.run({ rules, resultTypes: ['violations'] })).violations,
      ADDED,
    );
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical')
        findings.push(...nodes.map((node) => `${colorScheme}, ${id}: ${node.html} ${node.failureSummary}`));
  }
  return findings;
}
