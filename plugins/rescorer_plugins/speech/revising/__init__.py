"""The work of `rescorer revise`: voting among transcripts, and putting in misheard names."""
