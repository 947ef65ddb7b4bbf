//! A project's copies of the files that its user has attached, named after their contents.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use ap_core::{Attachment, limits};
use ap_files::{digest, durable};

use crate::Project;
use crate::error::{At, Error, Result};

/// A file that has been read and found fit, and is not stored yet.
pub struct NewAttachment {
    name: String,
    contents: Vec<u8>,
}

impl NewAttachment {
    pub fn read(path: &Path) -> Result<Self> {
        let refusal =
            |why: &str| Error::Refused(format!("cannot attach {}: {why}", path.display()));
        if path.is_dir() {
            return Err(refusal("it is a folder; give --attach once for each file"));
        }
        let mut contents = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(limits::ATTACHMENT_BYTES + 1).read_to_end(&mut contents))
            .map_err(|cause| refusal(&format!("{cause}; check --attach")))?;
        if contents.len() as u64 > limits::ATTACHMENT_BYTES {
            let limit = limits::ATTACHMENT_BYTES >> 20;
            return Err(refusal(&format!(
                "it is over the limit of {limit} MiB; attach a part of it"
            )));
        }
        // The name goes into prompts and shell commands, and must mean nothing special to git.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_plain = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let name = name.trim_start_matches('.').replace(|c| !is_plain(c), "_");
        Ok(Self { name: if name.is_empty() { "attachment".into() } else { name }, contents })
    }
}

impl Project {
    /// Stores the file and adds it to `attachments`, under another name if its own is taken.
    pub fn attach(&self, file: NewAttachment, attachments: &mut Vec<Attachment>) -> Result<()> {
        let digest = digest::of([&file.contents]);
        if attachments.iter().any(|known| known.digest == digest) {
            return Ok(());
        }
        let mut name = file.name.clone();
        for number in 2.. {
            if !attachments.iter().any(|known| known.name.eq_ignore_ascii_case(&name)) {
                break;
            }
            name = format!("{number}-{}", file.name);
        }
        self.create()?;
        let (folder, attachment) = (self.attachments_dir(), Attachment { name, digest });
        let path = self.attachment_path(&attachment);
        fs::create_dir_all(folder)
            .and_then(|()| durable::write(&path, &file.contents))
            .at(&path)?;
        attachments.push(attachment);
        Ok(())
    }

    pub fn attachments_dir(&self) -> PathBuf {
        self.dir().join("attachments")
    }

    pub fn attachment_path(&self, attachment: &Attachment) -> PathBuf {
        self.attachments_dir().join(&attachment.digest)
    }
}
