/** Draws part of the page as a file of shapes and text, which needs neither a browser nor the site to be shown. */
import { elementToSVG } from 'dom-to-svg';
import type { Size } from './exportable';
import { inlineFonts } from './fonts';

export interface Picture {
  svg: string;
  /** In CSS pixels. */
  width: number;
  height: number;
}

const MOST_FRAMES = 60;

/** A PNG is about this many pixels wide, as a slide is, within what every browser's canvas can hold. */
const PNG = { width: 2000, mostPixels: 16_000_000 };

/** A plot draws itself to fit its box, so the box on the page is given the picture's size for a moment. */
async function copyAtSize(element: HTMLElement, { width, height }: Size): Promise<HTMLElement> {
  const size = `width: ${width}rem; height: ${height ? `${height}rem` : 'auto'}`;
  const plots = [...element.querySelectorAll('.plot')];
  const isDrawn = (plot: Element): boolean =>
    Math.abs(plot.clientWidth - Number(plot.firstElementChild?.getAttribute('width'))) <= 1;
  const before = element.style.cssText;
  if (plots.length) element.style.cssText = `position: fixed; opacity: 0; ${size}`;
  for (let frame = 0; frame < MOST_FRAMES && !plots.every(isDrawn); frame++)
    await new Promise(requestAnimationFrame);
  const copy = element.cloneNode(true) as HTMLElement;
  [element.style.cssText, copy.style.cssText] = [before, size];
  return copy;
}

/** It stands in `host`, since text behind an open dialog cannot be selected, which is how the library reads it. */
function framed(copy: HTMLElement, captions: string[], host: Element): HTMLElement {
  const frame = Object.assign(document.createElement('div'), { className: 'picture' });
  const lines = captions.map((textContent) =>
    Object.assign(document.createElement('p'), { className: 'note', textContent }),
  );
  frame.append(copy, ...lines);
  host.append(frame);
  // The library draws a plot's hidden lines too.
  for (const line of copy.querySelectorAll('line'))
    if (getComputedStyle(line).display === 'none') line.remove();
  // It fills a plot's text with its `color`.
  for (const text of copy.querySelectorAll('text')) text.style.color = getComputedStyle(text).fill;
  return frame;
}

/** Mixed colours are computed as `oklab()`, which editors and slide programs draw black. */
function plainColours(svg: Document): void {
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })!;
  for (const name of ['fill', 'stroke', 'color'])
    for (const element of svg.querySelectorAll(`[${name}]`)) {
      const colour = element.getAttribute(name)!;
      if (!/^(oklab|oklch|color)\(/.test(colour)) continue;
      pixel.clearRect(0, 0, 1, 1);
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
      const [red, green, blue, alpha] = pixel.getImageData(0, 0, 1, 1).data;
      const channels = `${red}, ${green}, ${blue}`;
      element.setAttribute(name, alpha === 255 ? `rgb(${channels})` : `rgba(${channels}, ${alpha / 255})`);
    }
}

/** XML cannot hold these even escaped, and a model or a task file may have them. */
const NOT_XML = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

export async function pictureOf(
  element: HTMLElement,
  size: Size,
  captions: string[],
  host: Element,
): Promise<Picture> {
  const frame = framed(await copyAtSize(element, size), captions, host);
  const { width, height } = frame.getBoundingClientRect();
  let svg: Document;
  try {
    svg = elementToSVG(frame, { keepLinks: false });
  } finally {
    frame.remove();
  }
  // A comment with the page's address, which may be a private one.
  svg.documentElement.firstChild!.remove();
  plainColours(svg);
  await inlineFonts(svg);
  return { svg: new XMLSerializer().serializeToString(svg).replace(NOT_XML, '\uFFFD'), width, height };
}

export const svgOf = ({ svg }: Picture): Blob => new Blob([svg], { type: 'image/svg+xml' });

export async function pngOf(picture: Picture): Promise<Blob> {
  const { width, height } = picture;
  const scale = Math.min(Math.max(2, PNG.width / width), Math.sqrt(PNG.mostPixels / (width * height)));
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svgOf(picture)) });
  try {
    await image.decode();
    const canvas = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
    canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
    return await canvas.convertToBlob({ type: 'image/png' });
  } finally {
    URL.revokeObjectURL(image.src);
  }
}
