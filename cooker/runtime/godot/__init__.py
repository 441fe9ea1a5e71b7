"""The Godot add-on: its scripts, and the code that makes its other files."""
