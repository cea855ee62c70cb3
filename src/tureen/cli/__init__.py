"""The command line: each module parses one command's arguments, calls one function and prints."""
