"""Copies a folder into snapshots that are named by their date, as in 2024-03-01."""
