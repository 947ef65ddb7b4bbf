//! The pull request flows with the real `gh` and `glab`, against a host on loopback.
//! `scripts/real-forges` installs the two programs and runs these tests.

mod github;
mod gitlab;
mod host;
mod user;
