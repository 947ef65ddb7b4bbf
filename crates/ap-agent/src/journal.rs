//! A conversation on disk: one JSON line for each thing that happens, written as it happens.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use ap_core::Usage;
use ap_model::Message;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::notes::Notes;
use crate::{Error, Places, disk};

const VERSION: u32 = 1;
const FILE_NAME: &str = "conversation.jsonl";

/// Which conversation to have.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Conversation {
    New,
    /// The last one in this project.
    Latest,
    Id(String),
    /// One that leaves nothing behind.
    Unsaved,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    project: String,
}

/// Generic, so that it can be written from borrowed values and read into owned ones.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry<M, N> {
    Message(M),
    Notes(N),
    Usage(Usage),
}

#[derive(Default)]
pub(crate) struct Saved {
    pub messages: Vec<Message>,
    pub notes: Notes,
    pub usage: Usage,
}

pub(crate) struct Journal {
    pub id: String,
    pub folder: PathBuf,
    header: Header,
    /// As last written, since they seldom change.
    notes: Notes,
    usage: Usage,
    /// Taken at the first write, so that a conversation in which nothing is said leaves no trace.
    lock: Option<File>,
}

impl Journal {
    pub fn open(places: &Places, which: &Conversation) -> Result<Option<(Self, Saved)>, Error> {
        let all = places.ap_home.join("conversations");
        let project = places.project.to_string_lossy().into_owned();
        let id = match which {
            Conversation::Unsaved => return Ok(None),
            Conversation::New => {
                format!("{}-{:04x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u16(..))
            }
            Conversation::Latest => latest(&all, &project)?,
            Conversation::Id(id) if !id.contains('/') && all.join(id).join(FILE_NAME).exists() => {
                id.clone()
            }
            Conversation::Id(id) => {
                let all = all.display();
                return Err(Error::BadInput(format!("{all} holds no conversation called {id}")));
            }
        };
        let mut journal = Self {
            folder: all.join(&id),
            id,
            header: Header { version: VERSION, project },
            notes: Notes::default(),
            usage: Usage::default(),
            lock: None,
        };
        if *which == Conversation::New {
            return Ok(Some((journal, Saved::default())));
        }
        journal.take_lock()?;
        let mut saved = read(&journal.path())?;
        // The system prompt and tools may have changed since, and signatures cover those.
        ap_model::strip_thinking(&mut saved.messages);
        journal.rewrite(&saved.messages, &saved.notes, &saved.usage)?;
        Ok(Some((journal, saved)))
    }

    fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    fn take_lock(&mut self) -> Result<(), Error> {
        disk::make_private_folder(&self.folder)?;
        let path = self.folder.join("lock");
        let lock = File::create(&path).map_err(Error::io(&path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::BadInput(format!(
                "conversation {} is open in another terminal; close it there first",
                self.id
            )),
            TryLockError::Error(error) => Error::io(&path)(error),
        })?;
        self.lock = Some(lock);
        Ok(())
    }

    pub fn append(&mut self, message: &Message, notes: &Notes, usage: &Usage) -> Result<(), Error> {
        if self.lock.is_none() {
            self.take_lock()?;
            return self.rewrite(std::slice::from_ref(message), notes, usage);
        }
        let changed_notes = (*notes != self.notes).then_some(Entry::Notes(notes));
        let changed_usage = (*usage != self.usage).then(|| Entry::Usage(usage.clone()));
        let lines =
            lines([changed_notes, changed_usage, Some(Entry::Message(message))].iter().flatten());
        let path = self.path();
        let file = File::options().append(true).open(&path);
        file.and_then(|mut file| file.write_all(&lines?)).map_err(Error::io(&path))?;
        self.notes.clone_from(notes);
        self.usage.clone_from(usage);
        Ok(())
    }

    pub fn rewrite(&mut self, all: &[Message], notes: &Notes, usage: &Usage) -> Result<(), Error> {
        let state = [Entry::Notes(notes), Entry::Usage(usage.clone())];
        let entries = state.into_iter().chain(all.iter().map(Entry::Message));
        let path = self.path();
        let write =
            || disk::replace(&path, &[lines([&self.header])?, lines(entries)?].concat(), 0o600);
        write().map_err(Error::io(&path))?;
        self.notes.clone_from(notes);
        self.usage.clone_from(usage);
        Ok(())
    }
}

fn lines(values: impl IntoIterator<Item = impl Serialize>) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for value in values {
        serde_json::to_writer(&mut lines, &value)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn read(path: &Path) -> Result<Saved, Error> {
    let text = disk::read_text(path).map_err(Error::io(path))?;
    // A last line without its line break is a write that was cut short.
    let mut lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let damaged =
        |number: usize| move |_| Error::bad_file(path, format!("line {number} is damaged"));
    let header: Header = serde_json::from_str(lines.next().unwrap_or("")).map_err(damaged(1))?;
    if header.version > VERSION {
        return Err(Error::Newer { path: path.into() });
    }
    let mut saved = Saved::default();
    for (line, number) in lines.zip(2..) {
        match serde_json::from_str(line).map_err(damaged(number))? {
            Entry::Message(message) => saved.messages.push(message),
            Entry::Notes(notes) => saved.notes = notes,
            Entry::Usage(usage) => saved.usage = usage,
        }
    }
    Ok(saved)
}

fn latest(all: &Path, project: &str) -> Result<String, Error> {
    let mut folders = disk::children(all);
    folders.sort_by_cached_key(|folder| {
        Reverse(fs::metadata(folder.join(FILE_NAME)).and_then(|file| file.modified()).ok())
    });
    let id_if_here = |folder: &PathBuf| {
        let first =
            BufReader::new(File::open(folder.join(FILE_NAME)).ok()?).lines().next()?.ok()?;
        let header: Header = serde_json::from_str(&first).ok()?;
        Some(folder.file_name()?.to_str()?.to_owned()).filter(|_| header.project == project)
    };
    folders.iter().find_map(id_if_here).ok_or_else(|| {
        Error::BadInput(format!(
            "there is no conversation in {project} yet; start one with `ap agent`"
        ))
    })
}
