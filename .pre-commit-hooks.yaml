- id: rescorer
  name: rescorer check
  description: Checks the spelling of documents and comments, in context.
  entry: rescorer check --only-included
  language: python
  types: [text]
  require_serial: true
