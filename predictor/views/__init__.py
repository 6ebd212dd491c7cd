"""Pages. Each parses a request, calls an action and renders."""
