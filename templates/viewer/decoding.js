// Decoders for the encodings of treeviz/render/html/encoding.py.

const BASE85_ZERO = "(".charCodeAt(0);
const BYTES_PER_FLOAT = 8;

/** Decode base-85 `text` to bytes. Its first digit is the number of padding bytes. */
function decodeBase85(text) {
  // A tilde replaces the less-than sign (code 60), which could close the script element.
  const getDigit = (index) => (text[index] === "~" ? 60 : text.charCodeAt(index)) - BASE85_ZERO;
  const wordCount = (text.length - 1) / 5;
  const words = new DataView(new ArrayBuffer(4 * wordCount));
  for (let wordIndex = 0; wordIndex < wordCount; wordIndex++) {
    const start = 1 + 5 * wordIndex;
    let word = 0;
    for (let index = start; index < start + 5; index++) word = 85 * word + getDigit(index);
    words.setUint32(4 * wordIndex, word);
  }
  return new Uint8Array(words.buffer, 0, words.byteLength - getDigit(0));
}

/** Decode `hex`, which holds the first byte of every float64, then the second byte, and so on, to a DataView. */
function decodeBytePlanes(hex) {
  const bytes = new Uint8Array(hex.length / 2);
  const floatCount = bytes.length / BYTES_PER_FLOAT;
  for (let index = 0; index < bytes.length; index++) {
    const floatIndex = index % floatCount;
    const planeIndex = Math.floor(index / floatCount);
    bytes[BYTES_PER_FLOAT * floatIndex + planeIndex] = parseInt(hex.slice(2 * index, 2 * index + 2), 16);
  }
  return new DataView(bytes.buffer);
}

/** Return a promise of the JSON value in `text`, which is zlib-compressed and base-85 encoded. */
function decodeCompressedJson(text) {
  const compressedStream = new Response(decodeBase85(text)).body;
  return new Response(compressedStream.pipeThrough(new DecompressionStream("deflate"))).json();
}
