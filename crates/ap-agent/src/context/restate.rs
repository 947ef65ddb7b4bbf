//! The message that opens a history whose older part is gone.

use std::path::Path;

use crate::gauge::Gauge;
use crate::notes::{Notes, PLAN_MODE};
use crate::text::afford;

/// When a history is shortened, which decides what the model is told to do next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    DuringRequest,
    /// The user asked for a summary, and their next message will follow it.
    BetweenRequests,
}

/// What the opening message is made from.
pub(super) struct Opening<'a> {
    pub notes: &'a Notes,
    pub gauge: &'a Gauge,
    pub moment: Moment,
    pub archived_in: &'a str,
    pub background_commands: &'a [String],
}

impl Opening<'_> {
    /// Everything is restated word for word. What does not fit is named, so it can be read again.
    pub fn text(&self, read_file: impl Fn(&Path) -> Option<String>) -> String {
        let Self { notes, gauge, archived_in, .. } = self;
        let what_next = match self.moment {
            Moment::DuringRequest => "Go on from where it stopped.",
            Moment::BetweenRequests => {
                "What follows is only background. Do what the user's next message asks."
            }
        };
        let mut sections = vec![format!(
            "This conversation was shortened; what went before is in {archived_in}. {what_next}"
        )];
        sections.extend(self.requests());
        sections.extend(notes.approved_plan.iter().map(|it| format!("# The approved plan\n{it}")));

        let mut budget = gauge.share(4).min(25_000);
        sections.extend(notes.loaded.iter().rev().map(|loaded| {
            let fits = afford(&mut budget, &loaded.text);
            let text = if fits { &loaded.text } else { "Read it again." };
            format!("# Still in force: {}\n{text}", loaded.path.display())
        }));
        sections.extend(self.recent_files(read_file));
        sections.extend(self.surroundings());

        sections.extend(notes.summary.iter().map(|summary| format!("# Your summary\n{summary}")));
        if !notes.todos.is_empty() {
            sections.push(format!("# Your todo list\n{}", notes.todo_list()));
        }
        if notes.planning {
            sections.push(PLAN_MODE.into());
        }
        sections.join("\n\n")
    }

    /// The latest request is kept at any size. Next come the first, and the others from new to old.
    fn requests(&self) -> Vec<String> {
        let (all, mut budget) = (&self.notes.requests, self.gauge.share(4));
        let Some((latest, earlier)) = all.split_last() else { return Vec::new() };
        let by_worth = (0..earlier.len().min(1)).chain((1..earlier.len()).rev());
        let mut kept: Vec<_> = by_worth.filter(|index| afford(&mut budget, &all[*index])).collect();
        kept.sort_unstable();
        let earlier = kept.iter().map(|index| format!("# An earlier request\n{}", all[*index]));
        let heading = match self.moment {
            Moment::DuringRequest => "The current request",
            Moment::BetweenRequests => "An earlier request",
        };
        earlier.chain([format!("# {heading}\n{latest}")]).collect()
    }

    /// A file gets a heading only with its content, or the model would take it to be empty.
    fn recent_files(&self, read_file: impl Fn(&Path) -> Option<String>) -> Vec<String> {
        let mut budget = self.gauge.share(16).min(10_000);
        let (mut sections, mut left_out) = (Vec::new(), Vec::new());
        for path in self.notes.recent_files.iter().rev() {
            match read_file(path)
                .filter(|text| !text.trim().is_empty() && afford(&mut budget, text))
            {
                Some(text) => sections.push(format!("# Recently read: {}\n{text}", path.display())),
                None => left_out.push(format!("\n- {}", path.display())),
            }
        }
        if !left_out.is_empty() {
            let names = left_out.concat();
            sections
                .push(format!("# Files left out here; read them again if you need them{names}"));
        }
        sections
    }

    fn surroundings(&self) -> Option<String> {
        let mut lines = Vec::from_iter(self.notes.surroundings.clone());
        let folder = self.notes.shell_folder.iter();
        lines.extend(folder.map(|folder| format!("The shell is in {}.", folder.display())));
        let running = self.background_commands.iter();
        lines.extend(running.map(|command| format!("Running in the background as {command}")));
        (!lines.is_empty()).then(|| format!("# Your surroundings\n{}", lines.join("\n")))
    }
}
