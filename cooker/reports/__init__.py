"""What can be said about a package or a run, as data and as renderings."""
