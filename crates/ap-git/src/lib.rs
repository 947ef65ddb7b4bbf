//! Workspaces, snapshots and landing primitives, on the git command line (2.39 and later).
//!
//! Every call blocks, and every handle may be cloned or sent to another thread. Object ids are
//! full hexadecimal strings. Paths are relative to the repository's top level unless stated.
//!
//! A task goes through [`Workspace::reset`], [`Workspace::snapshot`], [`Repository::pin`],
//! [`Repository::changes`], [`Repository::stack`] and [`RunBranch::land`].
//!
//! Only [`RunBranch::merge_into_checkout`] writes to the user's files, index or `HEAD`. Nothing
//! here runs the user's hooks, and git is never run against a `.git` that an agent could write.

mod blob_reader;
mod branch;
mod changes;
mod checkout;
mod child;
mod command;
mod commit;
mod error;
mod files;
mod hooks;
mod ignored;
mod memory;
mod merge;
mod naming;
mod objects;
mod push;
mod refs;
mod repository;
mod rewrite;
mod uncommitted;
mod users_changes;
mod workspace;

pub use branch::RunBranch;
pub use changes::{Change, FileDiff, Mode, Version};
pub use checkout::{Merged, PlannedMerge};
pub use command::{Git, side_by_side};
pub use commit::{Commit, Identity};
pub use error::{Error, Result};
pub use hooks::{Hook, HookCommand};
pub use merge::{Carried, Stacked};
pub use objects::{Blob, TreeEntry};
pub use push::Remote;
pub use refs::Pin;
pub use repository::{Head, Repository};
pub use rewrite::{Author, Copied, Original, checked_out_tip};
pub use workspace::{ATTACHMENTS, Snapshot, Workspace};
