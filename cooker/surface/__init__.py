"""Paint stages: weights, splats, atlases, monochrome, far colour and block compression."""
