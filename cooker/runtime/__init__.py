"""What a game takes: the shaders and the C loader."""
