"""Measures `ap` beside its peers. Run `python3 -m bench --help` in the repository's root."""
