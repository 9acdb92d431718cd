# Needs dataset.path and, for a table, dataset.target.
source: file
