"""How files are read and written, whatever they hold."""
