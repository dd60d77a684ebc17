// Encodes form input and routes it through the tree. Mirrors treeviz/tabular/encoding.py and treeviz/tree/routing.py.

const UNSEEN_CODE = -1;
const SECONDS_PER_DAY = 86400;
const NUMBER_PATTERN = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$|^[-+]?inf$/i;
const DURATION_PATTERN = /^(?:(-?\d+) days? )?(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/;
const DATETIME_PATTERN = /^(\d{4})-(\d\d)(?:-(\d\d)(?:[T ](\d\d:.*?)(?: UTC)?)?)?$/;

/**
 * Encode the text of a form field as a value of `feature`.
 * @param {?string} formValue A category code, number or time; "" if missing; null if not given.
 * @returns {?number} NaN for a missing value; null for one that is invalid or not given.
 */
function encodeFormValue(feature, formValue) {
  if (formValue === null) return null;
  const text = formValue.trim();
  if (!text) return feature.fillValue ?? NaN;
  if (feature.categories) return parseCategoryCode(text, feature.categories.length);

  const value = feature.timeKind ? parseTime(text, feature.timeKind) : parseNumber(text, feature);
  if (value === null) return null;
  const isMissingZero = feature.zeroTolerance > 0 && Math.abs(value) <= feature.zeroTolerance;
  // The sentinels are strings, because JSON has no Infinity.
  if (isMissingZero || feature.missingSentinels.map(Number).includes(value)) return NaN;
  // For a percentage feature, "12" could mean either 12% or 1200%.
  const isAmbiguous = feature.unit === "%" && !text.includes("%") && Math.abs(value) > 1;
  return isAmbiguous ? null : value;
}

/** Parse `text` as `UNSEEN_CODE` or a code below `categoryCount`. Return null if it is neither. */
function parseCategoryCode(text, categoryCount) {
  if (!/^-?\d+$/.test(text)) return null;
  const code = Number(text);
  return code >= UNSEEN_CODE && code < categoryCount ? code : null;
}

/** Parse `text` as a number, with an optional `unit` or percent sign. Return null if it is invalid. */
function parseNumber(text, { unit, allowsPercent }) {
  const numericText = text.replace(unit, "").replace(/%$/, "").replace("−", "-").trim();
  const isPercentage = text.includes("%");
  if (!NUMBER_PATTERN.test(numericText) || (isPercentage && !allowsPercent)) return null;
  const value = Number(numericText.replace(/inf$/i, "Infinity") + (isPercentage ? "e-2" : ""));
  return Number.isNaN(value) ? null : value;
}

/** Parse `text`, such as "13:45" or "2 days 04:00", as `{days, seconds}`. Return null if it is invalid. */
function parseDuration(text) {
  const match = DURATION_PATTERN.exec(text);
  if (!match) return null;
  const [, days = 0, hours, minutes, seconds = 0] = match;
  return { days: Number(days), seconds: hours * 3600 + minutes * 60 + Number(seconds) };
}

/** Parse `text` as seconds: a duration if `timeKind` is "time", else since the epoch. Return null if it is invalid. */
function parseTime(text, timeKind) {
  if (timeKind === "time") {
    const duration = parseDuration(text);
    return duration && duration.days * SECONDS_PER_DAY + duration.seconds;
  }
  const [, year, month, day = 1, timeText = "0:00"] = DATETIME_PATTERN.exec(text) ?? [];
  const timeOfDay = parseDuration(timeText);
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  // Date moves a day that does not exist into another month.
  if (!timeOfDay || date.getUTCMonth() !== month - 1) return null;
  if (timeKind === "month") date.setUTCDate(1);
  const hasTimeOfDay = timeKind !== "month" && timeKind !== "date";
  return date.getTime() / 1000 + (hasTimeOfDay ? timeOfDay.seconds : 0);
}

/** Return the child of `node` that receives the encoded `value`. */
function selectChild(tree, node, value) {
  const firstChild = tree.firstChild[node];
  if (Number.isNaN(value)) return firstChild + tree.missingChild[node];
  const categoryChild = tree.getChildren(node).find((child) => tree.categoryCodes.get(child)?.has(value));
  return categoryChild ?? firstChild + tree.defaultChild[node] + Number(value > tree.threshold[node]);
}

/**
 * Return the nodes that a sample visits. The path ends where `isLeaf` is true or the split needs a null value.
 * @param {Object<number, ?number>} encodedValues By feature index. An absent entry is a missing value.
 */
async function traceDecisionPath(tree, encodedValues, isLeaf) {
  let node = 0;
  const path = [node];
  while (!isLeaf(node) && encodedValues[tree.feature[node]] !== null) {
    await tree.loadNodes(tree.getChildren(node));
    node = selectChild(tree, node, encodedValues[tree.feature[node]] ?? NaN);
    path.push(node);
  }
  return path;
}
