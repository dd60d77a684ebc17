// Text measurement and wrapping. Mirrors treeviz/scene/text.py.

const MAX_WRAPPED_LINES = 12;
const BODY_TEXT_STYLE = { fontSize: 12, isBold: false };

// By the payload's table of advances: the width in ems of each text that has been measured with it.
const emWidthCaches = new WeakMap();

/** Return the width of `text` in pixels, from the glyph advances in `payload`. An unknown glyph is 1 em wide. */
function measureTextWidth(payload, text, { fontSize, isBold }) {
  const advances = isBold ? payload.glyphAdvances.bold : payload.glyphAdvances.regular;
  if (!emWidthCaches.has(advances)) emWidthCaches.set(advances, new Map());
  const cache = emWidthCaches.get(advances);
  let widthInEms = cache.get(text);
  if (widthInEms === undefined) {
    widthInEms = 0;
    for (const character of text) widthInEms += advances[character] ?? ([LRI, RLI, PDI].includes(character) ? 0 : 1);
    cache.set(text, widthInEms);
  }
  return fontSize * widthInEms;
}

/** Split `plainText` into lines of at most `maxWidth` pixels. Text beyond `MAX_WRAPPED_LINES` becomes an ellipsis. */
function wrapText(payload, plainText, style, maxWidth) {
  const text = isolateLabels(plainText);
  if (measureTextWidth(payload, text, style) <= maxWidth) return [text];

  const fitsOnLine = (line) => measureTextWidth(payload, line.trimEnd(), style) <= maxWidth;
  // A word that is too wide for a line can break after any character.
  const tokens = text.match(/[^ _/-]*[ _/-]*/gu).flatMap((word) => (fitsOnLine(word) ? [word] : [...word]));
  const lines = [""];
  for (const token of tokens) {
    if (!lines.at(-1) || fitsOnLine(lines.at(-1) + token)) {
      lines[lines.length - 1] += token;
    } else if (lines.length < MAX_WRAPPED_LINES) {
      lines.push(token);
    } else {
      lines.push([...lines.pop()].slice(0, -2).join("") + "…");
      break;
    }
  }
  return balanceIsolates(lines.map((line) => line.trimEnd()));
}
