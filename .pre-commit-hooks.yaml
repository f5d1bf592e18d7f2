- id: rescorer
  name: rescorer check
  description: Checks the spelling of Markdown and plain text, in context.
  entry: rescorer check
  language: python
  types_or: [markdown, plain-text]
  exclude: '(^|/)([^/]*requirements[^/]*|constraints[^/]*|CMakeLists|robots)\.txt$'
  require_serial: true
