//! Links for the tasks, files, commits, gates and logs that a text names.
//!
//! A word becomes a link only if the run knows a thing of that name, and its address is made here.
//! So no text can choose where a link leads.

use std::collections::HashMap;

use ap_core::{
    CommandResult, OldCodeResult, Question, Reason, Rejection, Shortfall, Task, TimelineEvent,
};
use ap_store::diffs::Span;
use ap_view::words::{short_id, utc};
use maud::{Markup, html};
use pulldown_cmark::{Event, Tag, TextMergeStream};

use super::markdown;
use super::words::{clock, split_at_backticks};
use crate::app::View;
use crate::logs;

pub struct Names<'a> {
    view: &'a View,
    tasks: HashMap<&'a str, &'a Task>,
    /// The last task of the plan that changed each file.
    files: HashMap<&'a str, &'a Task>,
    commits: HashMap<&'a str, &'a Task>,
}

/// What a text is about. That decides which of a gate's many results it means.
#[derive(Clone, Copy, Default)]
struct Topic<'a> {
    task: Option<&'a Task>,
    failures: &'a [CommandResult],
}

impl<'a> Names<'a> {
    pub fn of(view: &'a View) -> Self {
        let all = || view.run().tasks.iter();
        let commit = |task: &'a Task| Some((short_id(task.commit.as_ref()?), task));
        Self {
            view,
            tasks: all().map(|task| (task.id(), task)).collect(),
            files: all().flat_map(|task| files_of(task).map(move |path| (path, task))).collect(),
            commits: all().filter_map(commit).collect(),
        }
    }

    /// Plain text about a task or the run.
    pub fn text(&self, text: &str, task: Option<&str>) -> Markup {
        self.plain(text, self.topic(task))
    }

    /// `text` is the event's, or the start of it.
    pub fn event(&self, text: &str, event: &TimelineEvent, task: Option<&str>) -> Markup {
        let failures = match event {
            TimelineEvent::Asked { question } => failures_behind(question),
            TimelineEvent::Rejected { rejection } => failures_in(rejection),
            TimelineEvent::FellShort { shortfall } => failures_of(shortfall),
            _ => &[],
        };
        self.plain(text, Topic { failures, ..self.topic(task) })
    }

    pub fn question(&self, question: &Question) -> Markup {
        let topic = Topic { failures: failures_behind(question), ..self.topic(question.task()) };
        self.plain(&ap_view::question_text(question), topic)
    }

    /// The report's Markdown. A heading or an item that names a task is about that task.
    pub fn report(&self, text: &str) -> Markup {
        let events: Vec<_> = TextMergeStream::new(markdown::events(text)).collect();
        let (mut of_section, mut topic) = (Topic::default(), Topic::default());
        let started = self.view.run().created_at;
        let started_text = format!(", started {}", utc(started));
        let linked = events.iter().enumerate().map(|(at, event)| {
            let markup = match event {
                Event::Code(name) => {
                    topic.task = self.tasks.get(&**name).copied().or(topic.task);
                    if matches!(events[at - 1], Event::Start(Tag::Heading { .. })) {
                        of_section = topic;
                    }
                    self.code(name, &words_at(&events[at + 1..]), topic)
                }
                Event::Text(words) => match words.strip_prefix(&started_text) {
                    Some(rest) => html! { ", started " (clock(started)) (rest) },
                    None => self.words(words, topic),
                },
                _ => {
                    match event {
                        Event::Start(Tag::Heading { .. }) => {
                            (of_section, topic) = Default::default()
                        }
                        Event::Start(Tag::Item) => topic = of_section,
                        _ => {}
                    }
                    return event.clone();
                }
            };
            Event::InlineHtml(markup.0.into())
        });
        html! { div.prose { (markdown::rendered(linked)) } }
    }

    fn topic(&self, task: Option<&str>) -> Topic<'a> {
        Topic { task: task.and_then(|id| self.tasks.get(id)).copied(), failures: &[] }
    }

    /// Text in which a pair of backticks marks a name.
    fn plain(&self, text: &str, topic: Topic) -> Markup {
        let parts = split_at_backticks(text);
        html! {
            @for (at, part) in parts.iter().enumerate() {
                @if at % 2 == 1 {
                    (self.code(part, parts[at + 1], topic))
                } @else {
                    (self.words(part, topic))
                }
            }
        }
    }

    /// A name in backticks. `after` are the words that follow it.
    fn code(&self, name: &str, after: &str, topic: Topic) -> Markup {
        let address = (self.task(name))
            .or_else(|| self.gate(name, after, topic))
            .or_else(|| self.file_or_commit(name, topic));
        linked(html! { code { (name) } }, address)
    }

    /// Among ordinary words, a task counts only in quotes, and a file only with a dot or a slash.
    fn words(&self, text: &str, topic: Topic) -> Markup {
        let is_gap = |c: char| c.is_whitespace() || ",;()，。；：（）、".contains(c);
        html! {
            @for piece in text.split_inclusive(is_gap) {
                @let word = piece.trim_end_matches(|c| is_gap(c) || ".:?!".contains(c));
                @let address = match word.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
                    Some(quoted) => self.task(quoted).or_else(|| self.file_or_commit(quoted, topic)),
                    None if word.contains(['.', '/']) => self.file_or_commit(word, topic),
                    None => self.commit(word),
                };
                (linked(word, address)) (piece[word.len()..])
            }
        }
    }

    fn task(&self, id: &str) -> Option<String> {
        self.tasks.contains_key(id).then(|| self.view.links.task(id))
    }

    fn file_or_commit(&self, name: &str, topic: Topic) -> Option<String> {
        self.file(name, topic).or_else(|| self.log(name)).or_else(|| self.commit(name))
    }

    fn file(&self, name: &str, topic: Topic) -> Option<String> {
        let with_line =
            name.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line) = with_line.map_or((name, None), |(path, line)| (path, Some(line)));
        let last = self.files.get(path)?;
        let own = topic.task.filter(|task| files_of(task).any(|own| own == path));
        Some(self.view.links.file(own.unwrap_or(last).id(), path, line))
    }

    fn log(&self, path: &str) -> Option<String> {
        let name = path.trim_start_matches(".ap/").strip_prefix("logs/")?;
        if self.view.run().ending.evidence.iter().any(|kept| kept == name) {
            return Some(self.view.links.evidence(name));
        }
        logs::locate(&self.view.folder, name).map(|log| self.view.links.log(&log.name))
    }

    /// The run's branch and the commit on which it began lead to all that lies between them.
    fn commit(&self, name: &str) -> Option<String> {
        let (run, links) = (self.view.run(), &self.view.links);
        if name == short_id(&run.base) || run.branch.as_deref() == Some(name) {
            return (run.tip != run.base).then(|| links.to(&["review"], &[]));
        }
        self.commits.get(name).map(|task| links.task(task.id()) + "#change")
    }

    /// A gate leads to its output. The words after it say whether that is of a failure.
    fn gate(&self, command: &str, after: &str, topic: Topic) -> Option<String> {
        let (run, links) = (self.view.run(), &self.view.links);
        let is_it = |result: &&CommandResult| result.command == command && !result.log.is_empty();
        if let Some(failure) = topic.failures.iter().find(is_it) {
            return Some(links.log(&failure.log));
        }
        let Some(task) = topic.task else {
            let at_the_end = run.ending.results.iter().flatten();
            let before = run.later_failures.iter().chain(&run.baseline);
            let is_about_before = after.starts_with(" had") || after.starts_with(" already");
            let found = at_the_end.filter(|_| !is_about_before).chain(before).find(is_it);
            return found.map(|result| links.log(&result.log));
        };
        let attempts = || task.history.iter().rev();
        if after.starts_with(" failed, as it should") {
            return attempts().find_map(|attempt| match attempt.old_code.as_ref()? {
                OldCodeResult::Failed { log, .. } => Some(links.log(log)),
                _ => None,
            });
        }
        let mut checks = attempts().flat_map(|attempt| attempt.checks.iter().flatten());
        if !after.starts_with(" failed (") {
            return checks.find(is_it).map(|result| links.log(&result.log));
        }
        let rejections = attempts().flat_map(|attempt| &attempt.rejection);
        match Vec::from_iter(rejections.flat_map(failures_in).filter(is_it))[..] {
            [] => checks.find(is_it).map(|result| links.log(&result.log)),
            [only] => Some(links.log(&only.log)),
            // The text does not say which it means, and the task's page has them all.
            _ => Some(links.task(task.id()) + "#attempts"),
        }
    }
}

/// Those of the change that [`Span::of_task`] shows.
fn files_of(task: &Task) -> impl Iterator<Item = &str> {
    let shown = task.history.iter().rfind(|attempt| Span::of_attempt(attempt).is_some());
    shown.into_iter().flat_map(|attempt| &attempt.inspection.files).map(|file| &*file.path)
}

fn failures_behind(question: &Question) -> &[CommandResult] {
    match &question.reason {
        Reason::ToolMissing { failures } | Reason::GatesFailAlready { failures } => failures,
        Reason::SandboxRefused { failure } => std::slice::from_ref(failure),
        Reason::OutOfAttempts { last: why, .. } | Reason::ReplanningFailed { rejection: why } => {
            failures_in(why)
        }
        Reason::OutOfFixRounds { shortfall, .. }
        | Reason::NoUsablePlan { shortfall: Some(shortfall), .. } => failures_of(shortfall),
        _ => &[],
    }
}

fn failures_of(shortfall: &Shortfall) -> &[CommandResult] {
    if let Shortfall::Verification { failures } = shortfall { failures } else { &[] }
}

fn failures_in(rejection: &Rejection) -> &[CommandResult] {
    match rejection {
        Rejection::Commands { failures } | Rejection::FailedTogether { failures } => failures,
        _ => &[],
    }
}

/// The first few words of `events`, through any bold type.
fn words_at(events: &[Event]) -> String {
    let text = |event: &Event| match event {
        Event::Text(words) => Some(words.to_string()),
        _ => None,
    };
    events.iter().take(5).filter_map(text).collect()
}

fn linked(name: impl maud::Render, address: Option<String>) -> Markup {
    html! { @if let Some(address) = address { a href=(address) { (name) } } @else { (name) } }
}
