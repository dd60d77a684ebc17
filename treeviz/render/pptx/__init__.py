"""PowerPoint output: the shapes of a slide, and the presentation that holds it."""
