"""Results as HTML, Markdown and terminal text. Nothing here computes a result."""
