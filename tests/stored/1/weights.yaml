version: 1
app: asr
tuned_on: 89db719b5cbba0d8
weights:
  score:first_pass: 8.19316
  length: 2.31873
  punctuation: 0.0
  rank: 1.4593
  lm:model: 3.97526
  oov:model: -12.349
