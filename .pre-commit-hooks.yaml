- id: rescorer
  name: rescorer check
  description: Checks the spelling of Markdown and plain text, in context.
  entry: rescorer check --only-included
  language: python
  types: [text]
  require_serial: true
