"""The project file, the profiles, and the plan that merges and checks them."""
