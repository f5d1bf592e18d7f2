"""Pinyin and spelling: both offer symbols at each place, and a trie makes words of those."""
