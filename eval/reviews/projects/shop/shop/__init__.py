"""The back end of a small web shop. Money is in whole cents."""
