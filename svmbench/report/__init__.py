"""Reports, drawn from saved records alone: report.html, report.md and their figures."""
