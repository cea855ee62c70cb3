"""The way of a message, from text in to text out."""
