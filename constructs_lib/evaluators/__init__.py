"""What scores an agent: the managed catalog, and custom evaluators."""
