//! Arguments, terminal output and exit codes.

fn main() {}
