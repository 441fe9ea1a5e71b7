"""Readers of artists' files, and what turns their samples into heights."""
