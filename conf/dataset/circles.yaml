source: circles
