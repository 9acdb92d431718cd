# Andrew Ng's rules, for n features and m examples. He gave these numbers as examples, not as thresholds.
few_features: 1000 # n is small up to here
moderate_examples: 10000 # m is surely moderate up to here
many_examples: 50000 # m is large from here
comparable: 0.1 # our reading: an n that is not small is "comparable with m" from this share of m
