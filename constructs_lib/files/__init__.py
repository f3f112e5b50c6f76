"""Evaluators and configs from the JSON files that AWS tools use."""
