"""The winning model: preparation, added features and classifier, saved without pickle."""
