//! For tests only: scratch repositories, a scripted agent and a strict scripted model server.

mod scratch;

pub use scratch::Scratch;
