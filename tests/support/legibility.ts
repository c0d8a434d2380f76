import type { Page } from 'playwright-core';

/** Text that is shown in type under 12 px. */
export const smallTextOn = (page: Page) =>
  page.evaluate(() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const found = new Set<string>();
    while (walker.nextNode()) {
      const [{ parentElement: parent }, text] = [
        walker.currentNode,
        walker.currentNode.textContent!.replace(/\u200b/g, '').trim(),
      ];
      if (!text || !parent!.checkVisibility() || parent!.closest('.katex-mathml')) continue;
      const size = parseFloat(getComputedStyle(parent!).fontSize);
      if (size > 0 && size < 11.99) found.add(`${size}px: ${text.slice(0, 30)}`);
    }
    return [...found];
  });

/** Why the first match of `selector` cannot be seen whole, if it cannot. */
export const hiddenPartOf = (page: Page, selector: string) =>
  page.evaluate((wanted) => {
    const element = document.querySelector(wanted);
    if (!element?.checkVisibility()) return `${wanted} is not shown`;
    const own = element.getBoundingClientRect();
    for (let around = element.parentElement; around; around = around.parentElement) {
      const isRoot = around === document.documentElement;
      if (!isRoot && getComputedStyle(around).overflow === 'visible') continue;
      const room = isRoot ? new DOMRect(0, 0, innerWidth, innerHeight) : around.getBoundingClientRect();
      if (
        Math.max(room.top - own.top, own.bottom - room.bottom, room.left - own.left, own.right - room.right) >
        2
      )
        return `${wanted} is cut by ${around.className || around.tagName}`;
    }
    return undefined;
  }, selector);
