"""The work of `rescorer measure`: how near transcripts are to their references."""
