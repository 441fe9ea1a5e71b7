"""Geometry stages: layout, mips, normals, buffers, holes, collision and LOD selection."""
