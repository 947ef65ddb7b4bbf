//! The client against the scripted server and against recordings of a real one.

mod conversation;
mod failures;
mod recorded;
mod retries;
mod servers;
mod support;
mod usage;
