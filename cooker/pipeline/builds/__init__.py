"""What a build system needs beside the packages: their inputs, a depfile, and pruning."""
