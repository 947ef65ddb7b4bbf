//! What a notification says. Its fields are documented in `docs/operations.md`.

use ap_core::{Entry, EntryKind};
use ap_view::{News, RunView};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::Notifier;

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
    standing: &'static str,
    tasks: String,
    next: String,
    url: Option<String>,
}

impl ap_store::stored::Stored for Notice {}

impl Notice {
    /// For a desktop, which shows only a few lines.
    pub(super) fn body(&self) -> String {
        let text = ap_files::text::shortened(&self.text, 240);
        let link = self.url.as_deref().unwrap_or_default();
        let lines = [&*text, &self.tasks, &self.next, link];
        lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// `event` as a webhook gets it. Slack shows only `text`, and Discord demands `content`.
    pub(super) fn for_chats(&self, mut event: Value) -> Value {
        const LONGEST_ON_DISCORD: usize = 2_000;
        // As code, an agent's words make no link and call nobody.
        let code = |text: &str| format!("```\n{}\n```", text.replace("```", "'''"));
        let link = self.url.as_deref().unwrap_or_default();
        let end = format!("{}\n{}\n{link}", self.tasks, code(&self.next));
        let message = |text: &str| format!("{}\n{}\n{}", self.title, code(text), end.trim());
        let room = LONGEST_ON_DISCORD.saturating_sub(message("").len());
        let for_slack = message(&self.text).replace('&', "&amp;").replace('<', "&lt;");
        event["detail"] = self.text.as_str().into();
        event["text"] = for_slack.replace('>', "&gt;").into();
        event["content"] = message(&ap_files::text::shortened(&self.text, room)).into();
        event["allowed_mentions"] = json!({"parse": []});
        event
    }
}

impl Notifier {
    /// `None` for an entry that is routine, or has been dealt with since.
    pub(super) fn notice_of(&self, view: RunView, entry: &Entry) -> Option<Notice> {
        let news = view.news_of(entry)?;
        Some(Notice {
            event: ap_view::event_kind(&entry.event),
            at: entry.at,
            task: entry.task.clone(),
            url: self.link(&view.run.id, entry.task.as_deref()),
            ..self.notice(view, news)
        })
    }

    pub(super) fn notice_of_failure(&self, view: RunView, news: News) -> Notice {
        // The runner that has given up may not have let go of its lock yet.
        self.notice(RunView { runner_is_alive: false, ..view }, news)
    }

    fn notice(&self, view: RunView, News { headline, text, question, next }: News) -> Notice {
        let (run, root) = (view.run, self.project.root());
        let folder = root.file_name().unwrap_or_default().to_string_lossy();
        Notice {
            event: EntryKind::NeedsUser,
            at: view.now,
            project: root.to_string_lossy().into(),
            run: run.id.clone(),
            name: self.clean(run.title(), 200),
            branch: run.branch.clone(),
            task: None,
            question,
            title: format!("ap: {}: {}", self.clean(&folder, 80), headline.label()),
            text: self.clean(&text, 2_000),
            standing: view.standing().label(),
            tasks: view.tally_text(),
            next: self.project.command_line(&next),
            url: self.link(&run.id, None),
        }
    }

    fn link(&self, run: &str, task: Option<&str>) -> Option<String> {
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
            .extend(["p", &self.project.key(), "r", run])
            .extend(task_page);
        Some(url.into())
    }
}
