// Number and text helpers.

/** Limit `value` to the range from `min` to `max`. */
function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/** Return the sum of `numbers`. */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Round `value` to the nearest integer, and a tie to the even one, as numpy.rint does. */
function roundHalfToEven(value) {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** Join the truthy `texts` with a middle dot. */
function joinWithDots(...texts) {
  return texts.filter(Boolean).join(" · ");
}

/** Format `integer` with thousands separators. */
function formatInteger(integer) {
  return integer.toLocaleString("en");
}

/** Format `count` with the `singular` or `plural` noun, as in "1,200 nodes". */
function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatInteger(count)} ${count === 1 ? singular : plural}`;
}

/** Format `value` with four significant digits, and with its whole integer part. */
function formatNumber(value) {
  return value.toLocaleString("en", {
    maximumSignificantDigits: clamp(Math.floor(Math.log10(Math.abs(value))) + 1, 4, 15),
  });
}

/** Format `fraction` as a percentage, with decimals only near 0% and 100%. */
function formatPercentage(fraction) {
  const distanceToLimit = Math.min(fraction, 1 - fraction);
  const isRare = distanceToLimit > 1e-12 && distanceToLimit < 0.02;
  return `${Number((100 * fraction).toFixed(isRare ? -1 - Math.floor(Math.log10(distanceToLimit)) : 0))}%`;
}
