"""Generates small modules, runs tfnorm on them, and has Terraform evaluate each before and after.

It shares no logic with tfnorm: the generator writes text, and only Terraform says what that text means.
"""
