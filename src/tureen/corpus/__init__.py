"""Preparing, varying and selecting training text."""
