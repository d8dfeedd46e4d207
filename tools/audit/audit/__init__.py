"""Asks the provider binaries what a rewrite plans, and compares their answers with the catalogue."""
