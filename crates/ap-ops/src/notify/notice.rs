//! What a notification says. Its fields are documented in `docs/operations.md`.

use ap_core::{Delivery, Entry, EntryKind, Phase, Run, TimelineEvent};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Notifier;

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

impl ap_store::stored::Stored for Notice {}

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
        let (kind, task) = (ap_view::event_kind(&entry.event), entry.task.as_deref());
        let mut question = None;
        let (news, next) = match (&entry.event, kind) {
            (TimelineEvent::Asked { question: asked }, _) if run.questions.contains(asked) => {
                question = Some(asked.id.clone());
                ("needs you", format!("interact --question {}", asked.id))
            }
            (TimelineEvent::Paused { pause }, EntryKind::NeedsUser)
                if run.pause == Some(*pause) =>
            {
                ("is paused", ap_view::way_on(*pause).into())
            }
            (TimelineEvent::PlanAwaitsApproval { .. }, _) if run.phase == Phase::Approval => {
                ("needs you", "interact".into())
            }
            // An entry of format 1 does not say what it asks, only that something does.
            (TimelineEvent::Worded { .. }, EntryKind::NeedsUser)
                if entry.seq == run.issued.entry =>
            {
                ("needs you", "status".into())
            }
            (_, EntryKind::Waiting) if entry.at.duration_until(Timestamp::now()) < NEWS => {
                ("is waiting", "status".into())
            }
            (_, EntryKind::Completed) => {
                let unmerged = run.ending.delivery == Some(Delivery::OnBranch);
                ("is done", if unmerged { "merge" } else { "report" }.into())
            }
            (_, EntryKind::Failed) => ("ended with work undone", "report".into()),
            _ => return None,
        };
        Some(Notice {
            event: kind,
            at: entry.at,
            task: entry.task.clone(),
            question,
            url: self.link(task),
            ..self.notice(run, news, &ap_view::event_text(&entry.event), &next)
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
