- id: rescorer
  name: rescorer check
  description: Checks the spelling of text files, in context.
  entry: rescorer check --only-included
  language: python
  types: [text]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: rescorer-commit-msg
  name: rescorer check of the commit message
  description: Checks the spelling of a commit message, in context.
  entry: rescorer check --markup commit-message
  language: python
  stages: [commit-msg]
