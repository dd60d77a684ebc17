// The controls of the "Try a row" form, one per feature.

// The form value of a date control with incomplete input, which the browser does not expose. It never parses.
const INCOMPLETE_INPUT = "?";
const DATETIME_INPUT = {
  attributes: { type: "datetime-local", step: "any" },
  errorMessage: "Give a whole date and time.",
};
// By `timeKind`, or "number" for a feature without one.
const INPUT_SPECS = {
  number: {
    attributes: { type: "text", autocomplete: "off", placeholder: "missing" },
    errorMessage: "Type a number such as 7.5 or -1200.",
  },
  month: { attributes: { type: "month" }, errorMessage: "Give a month such as 2024-01." },
  date: { attributes: { type: "date" }, errorMessage: "Give a whole date." },
  datetime: DATETIME_INPUT,
  utc: DATETIME_INPUT,
  time: {
    attributes: { type: "text", autocomplete: "off", placeholder: "hh:mm" },
    errorMessage: "Type a time such as 13:45, or 2 days 04:00.",
  },
};

/** Create a drop-down list of `categories`, whose option values are category codes. */
function createCategorySelect(categories, onChange) {
  const choices = [["", "(missing)"], ...categories.entries(), [UNSEEN_CODE, "(any other)"]];
  const options = choices.map(([code, label]) => createHtml("option", { value: String(code) }, label));
  return createHtml("select", { change: onChange }, options);
}

/** The labeled control for one feature. */
class FormField {
  /** `onChange` is called with the new form value, and with whether the reader has finished it. */
  constructor(feature, onChange) {
    this.feature = feature;
    this.inputSpec = INPUT_SPECS[feature.timeKind ?? "number"];
    const handleInput = () => onChange(this.getValue(), false);
    const handleChange = () => onChange(this.getValue(), true);
    // Incomplete input in a date control fires no input event.
    const handleBlur = () => {
      if (this.getValue() === INCOMPLETE_INPUT) handleChange();
    };
    this.control = feature.categories
      ? createCategorySelect(feature.categories, handleChange)
      : createHtml("input", {
          ...this.inputSpec.attributes,
          input: handleInput,
          change: handleChange,
          blur: handleBlur,
        });
    this.errorElement = createHtml("span", { class: "treeviz-alert", role: "alert" });
    const range =
      feature.rangeLabel && createHtml("span", { class: "treeviz-muted treeviz-range" }, feature.rangeLabel);
    const label = feature.timeKind === "utc" ? `${feature.name} (UTC)` : feature.name;
    this.control.setAttribute("aria-label", label);
    this.element = createHtml("label", {}, createHtml("span", {}, label, range), this.control, this.errorElement);
  }

  /** Return the form value that the control holds. */
  getValue() {
    return this.control.validity.badInput ? INCOMPLETE_INPUT : this.control.value;
  }

  /** Show `formValue` in the control. Null means that the page was not given the value. */
  setValue(formValue) {
    const { control } = this;
    control.placeholder = formValue === null ? "not given" : (this.inputSpec.attributes.placeholder ?? "");
    if (this.feature.categories && formValue === null) {
      control.selectedIndex = -1;
    } else if (control.type === "datetime-local") {
      // This control accepts no time zone, and at most three decimals of a second.
      control.value = (formValue ?? "").replace(" UTC", "").replace(/(\.\d{3})\d+/, "$1");
    } else {
      control.value = formValue ?? "";
    }
  }

  /** Return what is wrong with `formValue`, whose encoded `value` is null if it is invalid, or "" if nothing is. */
  describeProblem(formValue, value) {
    const { unit, timeKind, range, rangeLabel } = this.feature;
    if (value === null && formValue !== null) {
      if (!timeKind && formValue.includes(",")) return "Type it without a comma: 7.25 or 1200, not 7,25 or 1,200.";
      return unit === "%" ? "Type a share such as 12% or 0.12." : this.inputSpec.errorMessage;
    }
    const isOutside = range && formValue?.trim() && (value < range[0] || value > range[1]);
    return isOutside ? `Outside the known rows, ${rangeLabel}.` : "";
  }

  /** Show what is wrong with `formValue` and its encoded `value`, if anything is. */
  showProblem(formValue, value) {
    const problem = this.describeProblem(formValue, value);
    this.control.setAttribute("aria-invalid", Boolean(problem) && value === null);
    this.control.toggleAttribute("data-out-of-range", Boolean(problem) && value !== null);
    if (this.errorElement.textContent !== problem) this.errorElement.textContent = problem;
  }
}
