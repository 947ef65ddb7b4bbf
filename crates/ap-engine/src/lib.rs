//! The runner: it carries out what `ap-core` decides and reports what happened.

pub mod agents;
