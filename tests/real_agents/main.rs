//! `ap` with the real agent programs, confined, against a scripted model.
//!
//! `scripts/real-agents` installs the programs and runs this with loopback as the only network.
//! Every key and token here is made up.

mod accounts;
mod attachments;
mod claude;
mod judges;
mod logins;
mod model;
mod others;
mod team_tools;
mod user;
