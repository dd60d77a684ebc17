// Directional isolates around right-to-left labels. Mirrors treeviz/view/text_direction.py.

// Unicode's left-to-right isolate, right-to-left isolate and pop directional isolate.
const LRI = "\u2066";
const RLI = "\u2067";
const PDI = "\u2069";
const RTL_CLASS = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]";
const RTL_CHARACTER = new RegExp(RTL_CLASS, "u");
const RTL_FIRST_LETTER = new RegExp(`^\\P{L}*${RTL_CLASS}`, "u");
const RTL_PHRASE = `${RTL_CLASS}(?:[\\s_./'"-]*${RTL_CLASS}|\\s*\\(${RTL_CLASS}[^()${LRI}${RLI}${PDI}]*\\))*`;
const EXISTING_ISOLATE = `([${LRI}${RLI}][^${PDI}]*${PDI}?)`;

const rtlLabels = new Set();

/** Record the right-to-left labels of a payload, so that `isolateLabels` treats each as one unit. */
function registerRtlLabels({ title, classNames, features }) {
  const featureLabels = Object.values(features).flatMap(({ name, categories }) => [name, ...(categories ?? [])]);
  for (const label of [title, ...(classNames ?? []), ...featureLabels]) {
    if (RTL_CHARACTER.test(label)) rtlLabels.add(label);
  }
}

/** Return `text` with a directional isolate around each right-to-left label or phrase. */
function isolateLabels(text) {
  if (!RTL_CHARACTER.test(text)) return text;
  const labelPatterns = [...rtlLabels]
    .filter((label) => text.includes(label))
    .sort((first, second) => second.length - first.length)
    .map((label) => `${label.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?!${RTL_CLASS})`);
  const pattern = new RegExp([EXISTING_ISOLATE, ...labelPatterns, RTL_PHRASE].join("|"), "gu");
  return text.replace(pattern, (label, existingIsolate) => {
    return existingIsolate ?? (RTL_FIRST_LETTER.test(label) ? RLI : LRI) + label + PDI;
  });
}

/** Close an isolate that is open at the end of one of `lines`, and reopen it on the next. */
function balanceIsolates(lines) {
  let openIsolate = "";
  return lines.map((unbalancedLine) => {
    const line = openIsolate + unbalancedLine;
    const isolateIndex = Math.max(line.lastIndexOf(LRI), line.lastIndexOf(RLI));
    openIsolate = isolateIndex > line.lastIndexOf(PDI) ? line[isolateIndex] : "";
    return openIsolate ? line + PDI : line;
  });
}
