//! The standing context that prompts carry: `ap`'s notes on a project and the user's instructions.

mod architecture;
mod budget;
mod decisions;
mod instructions;
mod merge;
mod role_prompts;
mod sections;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use architecture::Section;
pub use budget::{Piece, fit};
pub use decisions::Decisions;
pub use instructions::{bears_on, ignored_instructions, instructions};

use ap_files::durable;
use ap_files::user_file::{self, FileError};
use serde::Serialize;

use crate::stored::{self, Stored};

const MAX_FILE_BYTES: usize = 16 << 20;

/// The files in a project's `.ap/context/`.
#[derive(Debug, Clone)]
pub struct Notes {
    folder: PathBuf,
}

impl Notes {
    pub fn new(project: &Path) -> Self {
        Self { folder: project.join(".ap/context") }
    }

    fn save_json(&self, path: &Path, record: &(impl Stored + Serialize)) -> Result<(), FileError> {
        self.save(path, &format!("{:#}\n", serde_json::json!(stored::versioned(record))))
    }

    fn save(&self, path: &Path, text: &str) -> Result<(), FileError> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| durable::write(path, text.as_bytes()))
            .map_err(|error| FileError::new(path, None, format!("cannot write it: {error}")))
    }
}

fn read(path: &Path) -> Result<Option<String>, FileError> {
    user_file::read(path, MAX_FILE_BYTES)
}
