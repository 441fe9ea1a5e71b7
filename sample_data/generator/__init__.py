"""The seeded recipes behind the samples; `generate.py` runs them."""
