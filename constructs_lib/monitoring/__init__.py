"""Metrics, and the alarms, queries and widgets that are made from them."""
