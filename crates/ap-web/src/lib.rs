//! The dashboard. It reads state and posts requests exactly as the command line does.
//!
//! Every page is rendered here, whole, and works without JavaScript. A page also listens to a
//! stream that says when the files behind it have changed; it then fetches itself again.

mod actions;
mod app;
mod branches;
mod comparison;
mod downloads;
mod error;
mod guard;
mod latest;
mod links;
mod logs;
mod once;
mod pages;
mod presence;
mod routes;
mod server;
mod token;
mod watch;
mod widgets;

pub use error::Error;
pub use server::{DEFAULT_PORT, Dashboard, serve_in_background};
