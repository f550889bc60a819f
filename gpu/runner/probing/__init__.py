"""Varied calls and their comparison, for --strict and for finding who is to blame."""
