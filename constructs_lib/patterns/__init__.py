"""Constructs that put several configs, or what surrounds them, together."""
