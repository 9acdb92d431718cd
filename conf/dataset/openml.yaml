# Needs dataset.name or dataset.id.
source: openml
