"""Readers and writers, and the model folder."""
