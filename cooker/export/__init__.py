"""Ordinary files made from a package."""
