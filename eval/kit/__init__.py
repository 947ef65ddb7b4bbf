"""Prepares and scores the evaluation's goals."""
