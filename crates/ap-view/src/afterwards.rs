//! What the user is told before they merge, publish, sync or drop, and the text of a revision that
//! is made of their comments.

use ap_core::{Status, Task};

use crate::consequences::named;
use crate::words::counted;
use crate::{RunView, Tone};

/// One of the user's comments on a change.
pub struct LineComment<'a> {
    pub path: &'a str,
    /// The line's number and its text. `None` for a comment on the whole file.
    pub line: Option<(u32, &'a str)>,
    /// The change removes the line, so its number is that in the old file.
    pub is_removed: bool,
    pub text: &'a str,
}

/// Its first line becomes the title of the task.
pub fn revision_text(overall: &str, comments: &[LineComment]) -> String {
    if comments.is_empty() {
        return overall.into();
    }
    let item = |(comment, number): (&LineComment, usize)| {
        let LineComment { path, line, is_removed, text } = comment;
        let place = match line {
            Some((line, quote)) if *is_removed => {
                format!("{path}, at the removed line {line} of the old file:\n\n> {quote}")
            }
            Some((line, quote)) => format!("{path}:{line}\n\n> {quote}"),
            None => format!("{path}, as a whole:"),
        };
        format!("Comment {number}, on {place}\n\n{text}")
    };
    let opening = match overall {
        "" => format!("Address {} on the change", counted(comments.len(), "comment")),
        _ => format!("{overall}\n\nAlso address each of these comments on the change."),
    };
    let parts = [opening].into_iter().chain(comments.iter().zip(1..).map(item));
    parts.collect::<Vec<_>>().join("\n\n")
}

impl RunView<'_> {
    /// What a run that has ended is called once the user's branch has its work.
    pub fn merged_label(self) -> Option<&'static str> {
        let is_whole = self.run.status == Status::Completed;
        let label = if is_whole { "Merged" } else { "Merged with work undone" };
        (self.branch.is_merged && self.run.is_finished()).then_some(label)
    }

    /// Whether what has landed can be taken.
    pub fn readiness(self) -> (Tone, String) {
        if self.branch.is_merged {
            (Tone::Good, "Merged. Your branch has all that has landed.".into())
        } else if self.awaits_merging() {
            (Tone::Good, "Ready to merge.".into())
        } else if self.need().is_some() {
            (Tone::Asks, "The run needs you.".into())
        } else {
            let standing = self.standing();
            (standing.tone(), format!("{}. This is not a finished result.", standing.label()))
        }
    }

    /// `target` is the branch that is checked out.
    pub fn before_merging(self, target: &str, unsent_comments: usize) -> String {
        let unsent = match unsent_comments {
            0 => String::new(),
            count => {
                format!(" You have written {} that you have not sent.", counted(count, "comment"))
            }
        };
        let gates = match self.run.brief.gates.is_empty() {
            true => "There are no gates to try it together with any newer commits of yours.",
            false => {
                "If you have newer commits, the gates first run on the two together, and nothing changes unless they pass."
            }
        };
        let (branch, warning) = (self.branch_name(), self.unless_completed());
        format!(
            "This merges `{branch}` into `{target}` and updates the files in your checkout. {gates} \
             `ap` cannot take a merge back.{warning}{unsent}"
        )
    }

    pub fn before_publishing(self) -> String {
        let (branch, warning) = (self.branch_name(), self.unless_completed());
        format!(
            "This pushes `{branch}` to its remote, and opens or updates a pull request with the \
             report as its text. Whoever can read that repository will see both.{warning}"
        )
    }

    pub fn before_syncing(self) -> String {
        let (branch, onto) = (self.branch_name(), self.run.starting_branch().unwrap_or("HEAD"));
        format!(
            "This rebases `{branch}` onto `{onto}`, so its commits get new ids. An Implementer \
             mends any conflict, and the result goes through the gates."
        )
    }

    pub fn before_dropping(self, task: &Task) -> String {
        let what = match task.commit {
            Some(_) => format!(
                "Its commit is taken off `{}`, and the rest goes through the gates.",
                self.branch_name()
            ),
            None => "It is taken out of the plan.".into(),
        };
        let dependents = self.run.dependents_of(task.id());
        let titles: Vec<_> = dependents.iter().map(|task| &task.spec.title).collect();
        let later = match titles.len() {
            0 => "No other task depends on it.".into(),
            count => format!("It is needed by {} ({}).", counted(count, "task"), named(titles)),
        };
        format!("{what} Any work on it stays pinned, but the task cannot be brought back. {later}")
    }

    fn branch_name(&self) -> &str {
        self.run.branch.as_deref().unwrap_or_default()
    }

    fn unless_completed(self) -> String {
        match self.run.status {
            Status::Completed => String::new(),
            _ => format!(
                " The run has not completed ({}), so this is only what has landed, and it has not \
                 been accepted as a whole.",
                self.standing().label()
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comment_goes_with_its_place_and_its_line() {
        let comment =
            |line, is_removed| LineComment { path: "a.rs", line, is_removed, text: "No." };
        let comments =
            [comment(Some((4, "x()")), false), comment(Some((9, "y")), true), comment(None, false)];
        assert_eq!(
            revision_text("", &comments),
            "Address 3 comments on the change\n\nComment 1, on a.rs:4\n\n> x()\n\nNo.\n\n\
             Comment 2, on a.rs, at the removed line 9 of the old file:\n\n> y\n\nNo.\n\n\
             Comment 3, on a.rs, as a whole:\n\nNo."
        );
        assert!(revision_text("Rename it", &comments).starts_with("Rename it\n\nAlso address"));
    }
}
