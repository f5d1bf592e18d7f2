"""The frequency of phrases by year, in dated documents or in the exports of Google Books."""
