/** An SVG that is shown as a picture may fetch nothing, so it must carry its fonts. */

/** `ranges` is a `unicode-range`, such as `U+0-FF, U+131`. */
function covers(ranges: string, codes: number[]): boolean {
  return ranges.split(',').some((range) => {
    const [first, last = first] = (range.match(/[\da-f]+/gi) ?? ['0', '10ffff']).map((hex) =>
      parseInt(hex, 16),
    );
    return codes.some((code) => first <= code && code <= last);
  });
}

async function dataAddressOf(address: string): Promise<string> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} was answered with ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  return `data:font/woff2;base64,${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''))}`;
}

/** Of the page's fonts, which the library lists by their addresses, keeps the parts that the text uses. */
export async function inlineFonts(svg: Document): Promise<void> {
  const style = svg.querySelector('style')!;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(style.textContent);
  const texts = [...svg.querySelectorAll('text')];
  const faces = [...sheet.cssRules].map(async (rule) => {
    const read = (name: string): string => (rule as CSSFontFaceRule).style.getPropertyValue(name);
    const family = read('font-family').replaceAll('"', '');
    const codes = texts
      .filter((text) => text.getAttribute('font-family')?.includes(family))
      .flatMap((text) => [...text.textContent].map((letter) => letter.codePointAt(0)!));
    const address = /url\("(.+?)"\)/.exec(read('src'))?.[1];
    if (!address || !covers(read('unicode-range'), codes)) return '';
    // Without it the text keeps its place and its width, in the viewer's own font.
    return dataAddressOf(address).then(
      (data) => rule.cssText.replace(address, data),
      () => '',
    );
  });
  style.textContent = (await Promise.all(faces)).join('');
}
