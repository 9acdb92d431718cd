"""One sweep, from its settings to its output folder."""
