version: 1
language: en
encoding: utf-8
seed: 1
keep_models: true
shared_vocabulary: true
models:
  stored: model.rlm
  listed: {load: model.arpa, tokenizer: words}
  grid:
    train: [text.txt]
    order: [1, 2]
    smoothing: witten-bell
    prune: "0,1"
    sentences: 10
    max_words: 40
    split_sentences: true
  mixed: {mix: [stored, grid order=2], weights: [0.7, 0.3]}
texts:
  own: text.txt
tasks:
  asr: {test: lists.jsonl, folds: 2, metrics: [wer, cer], format: jsonl, consensus: true}
  typos: {app: spelling, test: pairs.tsv, split: 0.5}
