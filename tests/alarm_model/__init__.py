"""A model of CloudWatch, written from AWS's documentation. It imports nothing of the library."""
