//! A conversation on disk: one JSON line for each thing that happens, written as it happens.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use ap_core::Usage;
use ap_model::Message;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::notes::Notes;
use crate::{Error, Places, disk};

const VERSION: u32 = 1;
const FOLDER_NAME: &str = "conversations";
const FILE_NAME: &str = "conversation.jsonl";

/// Which conversation to start or resume.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Conversation {
    New,
    /// The most recent conversation in this project.
    Latest,
    Id(String),
    /// A conversation that is never written to disk.
    Unsaved,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    project: String,
}

/// It is generic so that it can be written from borrowed values and read into owned ones.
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
    /// The notes and usage as last written. They are written again only when they have changed.
    notes: Notes,
    usage: Usage,
    /// The lock is taken at the first write, so that an empty conversation leaves no trace.
    lock: Option<File>,
}

impl Journal {
    pub fn open(places: &Places, which: &Conversation) -> Result<Option<(Self, Saved)>, Error> {
        let all = places.ap_home.join(FOLDER_NAME);
        let project = places.project.to_string_lossy().into_owned();
        let id = match which {
            Conversation::Unsaved => return Ok(None),
            Conversation::New => {
                format!("{}-{:04x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u16(..))
            }
            Conversation::Latest => latest(places)?,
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

/// A conversation that can be resumed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SavedConversation {
    pub id: String,
    pub changed_at: Timestamp,
    /// This is empty if the user only ran commands of their own.
    pub first_prompt: String,
}

/// Returns this project's conversations, the latest first. Each is read when its turn comes.
pub fn saved_conversations(places: &Places) -> impl Iterator<Item = SavedConversation> {
    let with_time = |folder: PathBuf| {
        let changed_at = fs::metadata(folder.join(FILE_NAME)).and_then(|file| file.modified());
        Some((Timestamp::try_from(changed_at.ok()?).ok()?, folder))
    };
    let folders = disk::children(&places.ap_home.join(FOLDER_NAME));
    let mut folders: Vec<_> = folders.into_iter().filter_map(with_time).collect();
    folders.sort_by_key(|(changed_at, _)| Reverse(*changed_at));
    folders.into_iter().filter_map(|(changed_at, folder)| {
        let file = File::open(folder.join(FILE_NAME)).ok()?;
        let mut lines = BufReader::new(file).lines().map_while(Result::ok);
        let header: Header = serde_json::from_str(&lines.next()?).ok()?;
        if header.project != places.project.to_string_lossy() {
            return None;
        }
        let first_prompt = lines.find_map(|line| match serde_json::from_str(&line).ok()? {
            Entry::<IgnoredAny, Notes>::Notes(notes) => notes.requests.into_iter().next(),
            Entry::Message(_) | Entry::Usage(_) => None,
        });
        let id = folder.file_name()?.to_str()?.to_owned();
        Some(SavedConversation { id, changed_at, first_prompt: first_prompt.unwrap_or_default() })
    })
}

fn latest(places: &Places) -> Result<String, Error> {
    saved_conversations(places).next().map(|latest| latest.id).ok_or_else(|| {
        Error::BadInput(format!(
            "there is no conversation in {} yet; start one with `ap agent`",
            places.project.display()
        ))
    })
}
