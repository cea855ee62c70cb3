"""The searches, in NumPy, over a drafter and a scorer that a back end supplies."""
