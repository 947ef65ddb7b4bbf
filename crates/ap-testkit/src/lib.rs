//! For tests only: scratch repositories, a scripted agent and a strict scripted model server.

pub mod model_server;
mod scratch;

pub use scratch::Scratch;
