//! Reading a [`crate::BoundedLog`] while it is written.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use crate::log::{cut_mark, read_cut_mark};

/// Gives each line once, however often the log's middle is cut. Lines that were cut before they
/// could be read are replaced by a mark that says how much is missing.
#[derive(Debug)]
pub struct LogFollower {
    path: PathBuf,
    cap: usize,
    /// Counted in all the text that was ever written, which a cut does not change.
    position: usize,
}

/// Where a file's middle is missing.
struct Cut {
    at: usize,
    bytes: usize,
}

impl LogFollower {
    /// `cap` is the one that the log was created with.
    pub fn new(path: impl Into<PathBuf>, cap: usize) -> Self {
        Self { path: path.into(), cap, position: 0 }
    }

    /// The whole lines that have been added since the last call.
    pub fn read_new(&mut self) -> io::Result<String> {
        let file = File::open(&self.path)?;
        let mut text = Vec::new();
        let mut offset = self.position;
        if let Some(cut) = self.find_cut(&file)? {
            let tail_start = cut.at + cut.bytes;
            if self.position < tail_start {
                text = read_at(&file, self.position, cut.at.saturating_sub(self.position))?;
                text.extend(cut_mark(tail_start - self.position.max(cut.at)).bytes());
                self.position = tail_start;
            }
            offset = self.position - cut.bytes + cut_mark(cut.bytes).len();
        }
        let rest = read_at(&file, offset, usize::MAX)?;
        let whole = rest.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        self.position += whole;
        text.extend(&rest[..whole]);
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// The mark stands at the last character boundary in the first half of the cap.
    fn find_cut(&self, file: &File) -> io::Result<Option<Cut>> {
        let earliest = (self.cap / 2).saturating_sub(3);
        let window = read_at(file, earliest, cut_mark(usize::MAX).len() + 3)?;
        Ok((0..=3).find_map(|skip| {
            let bytes = read_cut_mark(&String::from_utf8_lossy(window.get(skip..)?))?;
            Some(Cut { at: earliest + skip, bytes })
        }))
    }
}

fn read_at(mut file: &File, offset: usize, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset as u64))?;
    file.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BoundedLog;

    const CAP: usize = 200;

    fn log_and_follower() -> (tempfile::TempDir, BoundedLog, LogFollower) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("job.log");
        (folder, BoundedLog::create(&path, CAP).unwrap(), LogFollower::new(path, CAP))
    }

    #[test]
    fn a_follower_that_keeps_up_gets_every_line_once_across_cuts() {
        let (_folder, mut log, mut follower) = log_and_follower();
        for number in 0..300 {
            let line = format!("第 {number} 行\n");
            log.write(&line).unwrap();
            assert_eq!(follower.read_new().unwrap(), line);
        }
        assert!(log.finish().unwrap().cut() > 0);
        assert_eq!(follower.read_new().unwrap(), "");
    }

    #[test]
    fn a_follower_that_fell_behind_is_told_how_much_it_missed() {
        let (_folder, mut log, mut follower) = log_and_follower();
        log.write(&"123456789\n".repeat(15)).unwrap();
        assert_eq!(follower.read_new().unwrap().len(), 150);

        log.write(&"abcdefghi\n".repeat(50)).unwrap();
        let rest = format!("\n[... 400 bytes cut ...]\n{}", "abcdefghi\n".repeat(10));
        assert_eq!(follower.read_new().unwrap(), rest);
    }

    #[test]
    fn a_log_that_is_already_cut_reads_as_the_file_does() {
        let (_folder, mut log, mut follower) = log_and_follower();
        log.write(&"宽宽\n".repeat(90)).unwrap();

        assert_eq!(follower.read_new().unwrap(), std::fs::read_to_string(log.path()).unwrap());
    }
}
