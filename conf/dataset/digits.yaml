source: digits
