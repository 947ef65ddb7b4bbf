//! One `git cat-file` that answers all of a repository's reads, since starting git costs far more
//! than reading a file.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Child;

use crate::command::{Call, text};
use crate::error::Result;
use crate::objects::Blob;

/// If `ap` dies, git finds its input closed and ends.
#[derive(Debug)]
pub(crate) struct BlobReader {
    git: Child,
    socket: BufReader<UnixStream>,
    /// Git is still sending a blob that was not wanted.
    is_spent: bool,
}

impl BlobReader {
    pub fn start(cat_file: Call) -> Result<Self> {
        let (git, socket) = cat_file.args(["--batch", "-z"]).converse()?;
        Ok(Self { git, socket: BufReader::new(socket), is_spent: false })
    }

    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    /// `None` if `name` is missing or is not a blob.
    pub fn read(&mut self, name: &str, cap: u64) -> io::Result<Option<Blob>> {
        self.socket.get_mut().write_all(format!("{name}\0").as_bytes())?;
        let Some((is_blob, size)) = self.read_header(name)? else { return Ok(None) };
        self.is_spent = size > cap;
        let mut contents = None;
        if !self.is_spent {
            let mut bytes = vec![0; size as usize + "\n".len()];
            self.socket.read_exact(&mut bytes)?;
            bytes.pop();
            contents = Some(bytes);
        }
        Ok(is_blob.then_some(Blob { size, contents }))
    }

    fn read_header(&mut self, name: &str) -> io::Result<Option<(bool, u64)>> {
        let (missing, mut header) = (format!("{name} missing\n"), Vec::new());
        // The name that git repeats may have several lines.
        while missing.len() > header.len() && missing.as_bytes().starts_with(&header) {
            if self.socket.read_until(b'\n', &mut header)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        let header = text(&header);
        if header == missing || header.ends_with(" submodule\n") {
            return Ok(None);
        }
        let [_id, kind, size] = header.trim_end().split(' ').collect::<Vec<_>>()[..] else {
            return Err(ErrorKind::InvalidData.into());
        };
        Ok(Some((kind == "blob", size.parse().map_err(|_| ErrorKind::InvalidData)?)))
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
