"""Sentences, protected spans, casing, languages and subwords."""
