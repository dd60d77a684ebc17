"""Output formats. Each format module has `render(tree, options)`, which `options.formats` names."""
