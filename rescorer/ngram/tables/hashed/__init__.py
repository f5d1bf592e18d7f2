"""The form of the tables that is fastest to score with: a hash table for each order."""
