//! A change as a page shows it: the files that differ, and what judges and the user said of them.

pub mod colours;
pub mod file;
mod following;
pub mod rows;

use std::sync::Arc;

use ap_core::{Attempt, Task};
use ap_store::diffs::Span;
use ap_store::user_review::{Comment, UserReview};
use ap_view::annotations::{self, Annotation};

use self::file::File;
use self::following::{Followed, Trail};
use self::rows::{Line, Row, Side};
use crate::app::{App, View};
use crate::error::Problem;
use crate::latest::Latest;

/// Of a larger file only the changed lines are shown, without colours.
pub const TEXT_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub(crate) struct Comparisons {
    files: Latest<Span, Vec<File>>,
    between_attempts: Latest<(Span, Span), Span>,
    followed: Latest<Vec<Trail>, Vec<Option<Followed>>>,
}

/// Which change is meant.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Run,
    /// What has landed since the user last asked for changes.
    SinceRequest,
    Task(&'a Task),
    Attempt {
        task: &'a Task,
        attempt: &'a Attempt,
        against: Option<&'a Attempt>,
    },
}

pub struct Comparison<'a> {
    pub view: &'a View,
    pub scope: Scope<'a>,
    pub files: Arc<Vec<File>>,
    pub notes: Vec<Note>,
    pub review: UserReview,
}

#[derive(Hash)]
pub struct Note {
    pub said: Said,
    /// Its index in the comparison's files.
    pub file: Option<usize>,
    /// `None` if it is about the whole file, or its line cannot be found.
    pub line: Option<Line>,
    pub line_has_changed: bool,
}

#[derive(Hash)]
pub enum Said {
    Judge(Annotation),
    User(Comment),
}

impl<'a> Comparison<'a> {
    pub fn new(app: &App, view: &'a View, scope: Scope<'a>) -> Result<Self, Problem> {
        let (known, project) = (&app.comparisons, &view.project);
        let review = view.folder.user_review()?;
        let span = scope.span(app, view, &review)?;
        let files = known.files.get_or(span, |span| file::read_all(project, span))?;
        let paths: Vec<&str> = files.iter().map(File::path).collect();
        let judged = scope.annotations(view, &paths).into_iter().map(Said::Judge);
        let said = judged.chain(review.comments.iter().cloned().map(Said::User));
        let mut notes: Vec<Note> = said.map(|said| Note::new(said, &files)).collect();

        let trail = |note: &'_ Note| note.trail(&files[note.file?]);
        let (on_lines, trails): (Vec<_>, Vec<_>) =
            notes.iter_mut().filter_map(|note| trail(note).map(|it| (note, it))).unzip();
        let followed = known.followed.get_or(trails, |it| following::follow(project, it))?;
        for (note, followed) in on_lines.into_iter().zip(followed.iter()) {
            note.line = followed.map(|it| Line { side: note.side(), number: it.number });
            note.line_has_changed = followed.is_some_and(|it| it.has_changed);
        }
        Ok(Self { view, scope, files, notes, review })
    }

    pub fn file(&self, path: &str) -> Result<usize, Problem> {
        let found = self.files.iter().position(|file| file.path() == path);
        found.ok_or_else(|| Problem::missing("file in this change"))
    }

    pub fn notes_on(&self, file: usize) -> Vec<&Note> {
        self.notes.iter().filter(|note| note.file == Some(file)).collect()
    }

    pub fn is_read(&self, file: &File) -> bool {
        self.review.read.contains(&file.read_mark())
    }

    pub fn link(&self, query: &[(&str, &str)]) -> String {
        self.scope.link(self.view, query)
    }
}

impl<'a> Scope<'a> {
    pub fn task(self) -> Option<&'a Task> {
        match self {
            Self::Run | Self::SinceRequest => None,
            Self::Task(task) | Self::Attempt { task, .. } => Some(task),
        }
    }

    pub fn link(self, view: &View, query: &[(&str, &str)]) -> String {
        let own = match self {
            Self::Run | Self::Task(_) => [None, None],
            Self::SinceRequest => [Some(("since", "request".into())), None],
            Self::Attempt { attempt, against, .. } => [
                Some(("attempt", attempt.job.to_string())),
                against.map(|other| ("against", other.job.to_string())),
            ],
        };
        let own = own.iter().flatten().map(|(name, value)| (*name, value.as_str()));
        let query: Vec<_> = own.chain(query.iter().copied()).collect();
        match self.task() {
            Some(task) => view.links.to(&["t", task.id(), "diff"], &query),
            None => view.links.to(&["review"], &query),
        }
    }

    fn span(self, app: &App, view: &View, review: &UserReview) -> Result<Span, Problem> {
        let some = |span: Option<Span>| span.ok_or_else(|| Problem::missing("change"));
        match self {
            Self::Run => Ok(Span::of_run(view.run())),
            Self::SinceRequest => {
                let sent = review.last_sent.as_ref();
                let then = sent.map(|it| Span { from: it.base.clone(), to: it.tip.clone() });
                between(app, view, some(then)?, Span::of_run(view.run()))
            }
            Self::Task(task) => some(Span::of_task(task)),
            Self::Attempt { attempt, against: None, .. } => some(Span::of_attempt(attempt)),
            Self::Attempt { attempt, against: Some(other), .. } => {
                between(app, view, some(Span::of_attempt(other))?, some(Span::of_attempt(attempt))?)
            }
        }
    }

    fn annotations(self, view: &View, paths: &[&str]) -> Vec<Annotation> {
        match self {
            Self::Run | Self::SinceRequest => annotations::of_run(view.run(), paths),
            Self::Task(task) => annotations::of_task(task, paths),
            Self::Attempt { task, attempt, against } => {
                let others = against.map(|it| annotations::of_other_attempt(task, it, paths));
                [others.unwrap_or_default(), annotations::of_attempt(task, attempt, paths)].concat()
            }
        }
    }
}

fn between(app: &App, view: &View, first: Span, second: Span) -> Result<Span, Problem> {
    let known = &app.comparisons.between_attempts;
    let span = known.get_or((first, second), |(a, b)| view.project.span_between(a, b))?;
    Ok(Span::clone(&span))
}

impl Note {
    fn new(said: Said, files: &[File]) -> Self {
        let path = match &said {
            Said::Judge(annotation) => annotation.place.as_ref().map(|place| &place.path),
            Said::User(comment) => Some(&comment.path),
        };
        let renamed =
            |path| files.iter().position(|it| it.change.renamed_from.as_ref() == Some(path));
        let file =
            path.and_then(|path| files.iter().position(|it| it.path() == path).or(renamed(path)));
        Self { said, file, line: None, line_has_changed: false }
    }

    pub fn comment(&self) -> Option<&Comment> {
        match &self.said {
            Said::Judge(_) => None,
            Said::User(comment) => Some(comment),
        }
    }

    pub fn is_on(&self, row: &Row) -> bool {
        self.line.is_some_and(|line| row.holds(line))
    }

    fn side(&self) -> Side {
        let line = self.comment().and_then(|comment| comment.line.as_ref());
        if line.is_some_and(|line| line.is_removed) { Side::Old } else { Side::New }
    }

    fn trail(&self, file: &File) -> Option<Trail> {
        let (seen, number) = match &self.said {
            Said::Judge(Annotation { judged, place, .. }) => {
                let place = place.as_ref()?;
                (format!("{judged}:{}", place.path), place.line?)
            }
            Said::User(comment) => comment.line.as_ref().map(|it| (it.blob.clone(), it.number))?,
        };
        Some(Trail { seen, number, shown: file.blob(self.side())?.into() })
    }
}
