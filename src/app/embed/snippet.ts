import type { PanelName } from '../state/viewStore';

/** In pixels, at the embedded page's size of type. */
const HEIGHTS = { bar: 64, top: 200, group: 350, board: 240, inspector: 480, timeline: 40, lesson: 520 };

function heightFor(panels: PanelName[]): number {
  const of = (name: keyof typeof HEIGHTS & PanelName): number => (panels.includes(name) ? HEIGHTS[name] : 0);
  const top = panels.includes('curves') || panels.includes('learnt') ? HEIGHTS.top : 0;
  const stage = top + Math.max(of('group') + of('board'), of('inspector')) + of('timeline');
  return HEIGHTS.bar + Math.max(stage, of('lesson'));
}

/** `address` is percent-encoded already, so only its ampersands mean anything to HTML. */
export function snippetFor(address: string, panels: PanelName[]): string {
  const source = address.replaceAll('&', '&amp;');
  return `<iframe src="${source}" title="Tessera" width="100%" height="${heightFor(panels)}" style="border: 0" loading="lazy"></iframe>`;
}
