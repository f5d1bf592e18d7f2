# yaml-language-server: $schema=../config.schema.json
# experiment.py runs this in a folder where `data` is the data of docs/benchmarks.md.
version: 1

models:
  en: en
  ours:
    train: data/corpus/en-train.txt.xz
    tokenizer: words
    order: [1, 2, 3, 4, 5]
    smoothing: [modified-kneser-ney, absolute-discounting, good-turing, witten-bell, "add-k:k=0.01"]

texts:
  en-test: data/corpus/en-test.txt.xz

tasks:
  spelling:
    test: data/spelling/ewt.tsv
  homophones:
    test: data/spelling/homophones.tsv
  asr:
    tune: data/nbest/asr-librispeech-dev-clean.jsonl.gz
    test: data/nbest/asr-librispeech-dev-other.jsonl.gz
  translation:
    test: data/nbest/mt-wmt22-de-en-noscores.jsonl.gz
    split: 0.5
