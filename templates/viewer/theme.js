// Selection of the light or dark theme, and its CSS variables.

/** Return whether the nearest ancestor of `figure` with a mostly opaque background is dark. */
function hasDarkBackground(figure) {
  for (let element = figure.parentElement; element; element = element.parentElement) {
    const [red, green, blue, alpha = 1] = getComputedStyle(element).backgroundColor.match(/[\d.]+/g) ?? [];
    if (alpha > 0.5) return 0.3 * red + 0.6 * green + 0.1 * blue < 128;
  }
  return false;
}

/** Set the CSS variables of `figure` from the theme of `state`. If `ownsPage`, a chosen theme is the page's too. */
function applyTheme(figure, { theme, isDark, isThemeChosen }, ownsPage) {
  const variables = {
    "--background": theme.background,
    "--node-fill": theme.nodeFill,
    "--panel-fill": theme.panelFill,
    "--border": theme.border,
    "--foreground": theme.foreground,
    "--muted": theme.muted,
    "--alert": theme.alert,
    "--accent": theme.accent,
  };
  for (const [name, color] of Object.entries(variables)) figure.style.setProperty(name, color);
  figure.style.colorScheme = isDark ? "dark" : "light";
  if (ownsPage && isThemeChosen) document.body.dataset.theme = isDark ? "dark" : "light";
}

/** Set the initial theme of `state`. Without a `theme` option, follow the host page until `signal` aborts. */
function initializeTheme(figure, state, ownsPage, signal) {
  const { isDark } = state.tree.payload;
  state.isDark = isDark ?? hasDarkBackground(figure);
  state.addListener(() => applyTheme(figure, state, ownsPage));
  if (isDark !== null) return;

  function detectTheme() {
    state.update(() => {
      if (!state.isThemeChosen) state.isDark = hasDarkBackground(figure);
      return { isAutomatic: true, keepsCamera: true };
    });
  }

  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", detectTheme, { signal });
  // A notebook may run the script before its output is attached to the document.
  if (!figure.isConnected) requestAnimationFrame(detectTheme);
}
