"""Baked light stages: shadow, occlusion and shade probes."""
