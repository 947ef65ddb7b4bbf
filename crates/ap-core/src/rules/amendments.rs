//! Keeping what the user says and does along the way, so that no later role undoes it.

use super::Step;
use crate::assumption::read_answer_line;
use crate::{Amendment, Assumption, TaskId, TaskSpec, TimelineEvent};

impl Step<'_> {
    pub(super) fn note_comment(&mut self, comment: Option<&String>) {
        self.run
            .amendments
            .extend(comment.cloned().map(|comment| Amendment::Commented { comment }));
    }

    /// Keeps the lines of `comment` that answer the plan's questions, and returns the others.
    pub(super) fn take_answers(&mut self, comment: &str) -> String {
        let asked = self.run.brief.questions.clone();
        let mut others = Vec::new();
        for line in comment.lines() {
            match read_answer_line(line).and_then(|(at, answer)| Some((asked.get(at)?, answer))) {
                Some((question, answer)) => self.run.amendments.push(Amendment::Answered {
                    question: question.text.clone(),
                    answer: answer.into(),
                }),
                None => others.push(line),
            }
        }
        self.drop_answered_questions();
        others.join("\n")
    }

    pub(super) fn drop_answered_questions(&mut self) {
        let amendments = &self.run.amendments;
        let answers = |amendment: &Amendment, asked: &Assumption| matches!(amendment, Amendment::Answered { question, .. } if *question == asked.text);
        self.run.brief.questions.retain(|asked| !amendments.iter().any(|it| answers(it, asked)));
    }

    /// Describes a change of tasks by the user, which has not been made yet.
    pub(super) fn amendments_by(&self, changed: &[TaskSpec], removed: &[TaskId]) -> Vec<Amendment> {
        let change = |spec: &TaskSpec| {
            let wording = |spec: &TaskSpec| {
                [std::slice::from_ref(&spec.description), &spec.criteria].concat().join(" ")
            };
            let (title, description) = (spec.title.clone(), wording(spec).trim().to_owned());
            match self.run.task(&spec.id) {
                None => Some(Amendment::AddedTask { title, description }),
                Some(old) if old.spec.title == title && wording(&old.spec) == wording(spec) => None,
                Some(_) => Some(Amendment::ChangedTask { title, description }),
            }
        };
        let removed = removed.iter().filter_map(|id| self.run.task(id));
        let removed = removed.map(|task| Amendment::RemovedTask { title: task.spec.title.clone() });
        changed.iter().filter_map(change).chain(removed).collect()
    }

    pub(super) fn branch_rewritten(&mut self, on_branch: &[(TaskId, String)]) {
        let mut dropped = Vec::new();
        for task in self.run.tasks.iter_mut().filter(|it| it.commit.is_some() && !it.is_in_base) {
            let found = on_branch.iter().rfind(|(id, _)| id == task.id());
            task.commit = found.map(|(_, commit)| commit.clone());
            task.dropped_by_user = found.is_none();
            dropped.extend(found.is_none().then(|| task.spec.title.clone()));
        }
        let amendment = Amendment::RewroteBranch { dropped };
        if !self.run.amendments.contains(&amendment) {
            self.run.amendments.push(amendment.clone());
            self.record(TimelineEvent::Amended { amendment });
        }
    }
}
