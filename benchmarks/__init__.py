"""Whole-process timings of the cooker beside GDAL and the floor. Run `make bench`."""
