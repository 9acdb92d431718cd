# @package _global_
# The recommendation for any data set, beside its cheap rivals.
defaults:
  - override /solver: [auto, logistic]

follow_advice: true
refit: best
