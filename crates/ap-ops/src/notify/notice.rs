//! What a notification says. Its fields are documented in `docs/operations.md`.

use ap_core::{Delivery, Entry, EntryKind, Phase, Run};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{Notifier, is_noteworthy};

/// A wait that began earlier than this, and was never told, is no longer news.
const NEWS: SignedDuration = SignedDuration::from_mins(10);

#[derive(Serialize)]
pub(super) struct Notice {
    event: EntryKind,
    at: Timestamp,
    project: String,
    run: String,
    name: String,
    branch: Option<String>,
    task: Option<String>,
    question: Option<String>,
    pub(super) title: String,
    text: String,
    next: String,
    url: Option<String>,
}

impl Notice {
    /// For a desktop, which shows only a few lines.
    pub(super) fn body(&self) -> String {
        let text = ap_files::text::shortened(&self.text, 240);
        let link = self.url.as_deref().unwrap_or_default();
        format!("{text}\n{}\n{link}", self.next).trim_end().into()
    }
}

impl Notifier {
    /// `None` for an entry that is routine, or has been dealt with since.
    pub(super) fn notice_of(&self, run: &Run, entry: &Entry) -> Option<Notice> {
        if !is_noteworthy(entry.kind) {
            return None;
        }
        let task = entry.task.as_deref();
        let question = run.questions.iter().find(|it| it.text == entry.text && it.task() == task);
        let pause = run.pause.filter(|pause| pause.explain() == entry.text);
        let (news, next) = match (entry.kind, question, pause) {
            (EntryKind::NeedsUser, Some(question), _) => {
                ("needs you", format!("interact --question {}", question.id))
            }
            (EntryKind::NeedsUser, _, Some(pause)) => ("is paused", pause.way_on().into()),
            (EntryKind::NeedsUser, ..) if run.phase == Phase::Approval => {
                ("needs you", "interact".into())
            }
            (EntryKind::Waiting, ..) if entry.at.duration_until(Timestamp::now()) < NEWS => {
                ("is waiting", "status".into())
            }
            (EntryKind::Completed, ..) => {
                let unmerged = run.ending.delivery == Some(Delivery::OnBranch);
                ("is done", if unmerged { "merge" } else { "report" }.into())
            }
            (EntryKind::Failed, ..) => ("ended with work undone", "report".into()),
            _ => return None,
        };
        Some(Notice {
            event: entry.kind,
            at: entry.at,
            task: entry.task.clone(),
            question: question.map(|question| question.id.clone()),
            url: self.link(task),
            ..self.notice(run, news, &entry.text, &next)
        })
    }

    pub(super) fn notice_of_failure(&self, run: &Run, cause: &str) -> Notice {
        self.notice(run, "needs you", &format!("The run cannot go on: {cause}"), "doctor")
    }

    fn notice(&self, run: &Run, news: &str, text: &str, next: &str) -> Notice {
        let root = self.project.root();
        let folder = root.file_name().unwrap_or_default().to_string_lossy();
        Notice {
            event: EntryKind::NeedsUser,
            at: Timestamp::now(),
            project: root.to_string_lossy().into(),
            run: run.id.clone(),
            name: self.clean(run.title(), 200),
            branch: run.branch.clone(),
            task: None,
            question: None,
            title: format!("ap: {} {news}", self.clean(&folder, 80)),
            text: self.clean(text, 2_000),
            next: self.project.command_line(next),
            url: self.link(None),
        }
    }

    fn link(&self, task: Option<&str>) -> Option<String> {
        let base = self.config.serve.public_url.clone().or_else(|| self.home.dashboard_url())?;
        let mut url = reqwest::Url::parse(&base).ok()?;
        // An address that was pasted from `ap serve` ends in the token.
        url.set_query(None);
        url.set_fragment(None);
        url.set_password(None).and(url.set_username("")).ok()?;
        let task_page = task.into_iter().flat_map(|task| ["t", task]);
        url.path_segments_mut()
            .ok()?
            .pop_if_empty()
            .extend(["p", &self.project.key()])
            .extend(task_page);
        Some(url.into())
    }
}
