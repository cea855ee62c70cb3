"""Builds one better translation from several systems' outputs."""
