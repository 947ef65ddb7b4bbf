//! Asking the user, on a terminal, for what a run waits for.

use anyhow::Result;
use ap_core::{Action, Answer, Assumption, Phase, Question, Request, Run, Subject};
use ap_store::{Project, State};

use super::keyboard::{Choice, Reply, choose, confirm, read_text};
use super::latest::Latest;
use super::plan::{Depth, proposal, show_proposal};
use super::status::question_lines;
use super::{Line, edit_plan, error, say, show};

/// How a request gets to the run: with or without starting a background runner.
pub type Send<'a> = &'a dyn Fn(Request) -> ap_store::Result<State>;

pub struct Dialogue<'a> {
    pub project: &'a Project,
    pub send: Send<'a>,
}

#[derive(Clone, Copy)]
enum Verdict {
    Yes,
    Answer,
    Details,
    Edit,
    Revise,
    No,
}

const VERDICTS: [Choice<Verdict>; 6] = [
    Choice { value: Verdict::Yes, key: "y", name: "yes", effect: "start building" },
    Choice { value: Verdict::Answer, key: "a", name: "answer", effect: "answer its questions" },
    Choice { value: Verdict::Details, key: "d", name: "details", effect: "read it in full" },
    Choice { value: Verdict::Edit, key: "e", name: "edit", effect: "change it in your editor" },
    Choice { value: Verdict::Revise, key: "r", name: "revise", effect: "say what to change" },
    Choice { value: Verdict::No, key: "n", name: "no", effect: "end the run; nothing is built" },
];

impl Dialogue<'_> {
    /// Asks about the plan, or else the open questions or `only` one of them. Says whether the run
    /// may have changed.
    pub fn ask(&self, state: &State, only: Option<&str>) -> Result<bool> {
        if state.run.phase == Phase::Approval && only.is_none() {
            return self.ask_about_plan(state);
        }
        let mut changed = false;
        let chosen = |question: &&Question| only.is_none_or(|id| question.id == id);
        for question in state.run.questions.iter().filter(chosen) {
            if changed && !self.project.state()?.run.questions.contains(question) {
                continue;
            }
            match self.ask_question(&state.run, question)? {
                Reply::Chose(()) | Reply::Outdated => changed = true,
                Reply::Later => {}
                Reply::Left => break,
            }
        }
        Ok(changed)
    }

    fn ask_about_plan(&self, state: &State) -> Result<bool> {
        let plan = state.run.plan();
        let answer = |action, text| {
            self.tell(Request::AnswerPlan { shown: Box::new(plan.clone()), action, text })
        };
        let applies = |choice: &Choice<Verdict>| {
            !matches!(choice.value, Verdict::Answer) || !plan.brief.questions.is_empty()
        };
        let mut verdicts: Vec<_> = VERDICTS.into_iter().filter(applies).collect();
        let mut refusal = Action::Abort;
        if let (Some(_), Some(no)) = (&state.run.open_revision, verdicts.last_mut()) {
            (no.effect, refusal) = ("take the revision back", Action::Skip);
        }
        show_proposal(state);
        loop {
            let stands = |run: &Run| run.phase == Phase::Approval && run.plan() == plan;
            match self.choose_while(&verdicts, stands)? {
                Reply::Chose(Verdict::Yes) => answer(Some(Action::Approve), String::new())?,
                Reply::Chose(Verdict::No) => answer(Some(refusal), String::new())?,
                Reply::Chose(Verdict::Revise) => match read_text("What should change? ") {
                    Some(comment) if !comment.is_empty() => answer(None, comment)?,
                    _ => continue,
                },
                Reply::Chose(Verdict::Answer) => match read_answers(&plan.brief.questions) {
                    Some(answers) if !answers.is_empty() => answer(None, answers)?,
                    _ => continue,
                },
                Reply::Chose(Verdict::Edit) => {
                    if !edit_plan(self.project, self.send)
                        .inspect_err(|e| error(e))
                        .unwrap_or(false)
                    {
                        continue;
                    }
                }
                Reply::Chose(Verdict::Details) => {
                    show([Line::default()].into_iter().chain(proposal(state, Depth::Full)));
                    continue;
                }
                Reply::Outdated => {}
                Reply::Later | Reply::Left => return Ok(false),
            }
            return Ok(true);
        }
    }

    fn ask_question(&self, run: &Run, question: &Question) -> Result<Reply<()>> {
        show([Line::default()].into_iter().chain(question_lines(question)));
        let choices: Vec<_> = question.actions.iter().map(|&a| choice(question, a)).collect();
        loop {
            let action =
                match self.choose_while(&choices, |run| run.questions.contains(question))? {
                    Reply::Chose(action) => action,
                    Reply::Later => return Ok(Reply::Later),
                    Reply::Left => return Ok(Reply::Left),
                    Reply::Outdated => return Ok(Reply::Outdated),
                };
            if let Some(consequence) = ap_view::consequence(run, &question.subject, action)
                && confirm(&consequence, "go ahead", "choose again")? != Some(true)
            {
                continue;
            }
            let Some(text) = advice(question, action) else { continue };
            let question = Some(question.id.clone());
            self.tell(Request::Answer(Answer {
                work_elsewhere: None,
                question,
                task: None,
                action: Some(action),
                text,
            }))?;
            return Ok(Reply::Chose(()));
        }
    }

    fn choose_while<T: Copy>(
        &self,
        choices: &[Choice<T>],
        stands: impl Fn(&Run) -> bool,
    ) -> Result<Reply<T>> {
        let mut latest = Latest::new(self.project);
        let reply = choose(choices, || latest.get().is_some_and(|state| !stands(&state.run)))?;
        if matches!(reply, Reply::Outdated) {
            say("That was answered or changed from elsewhere.");
        }
        Ok(reply)
    }

    /// A refusal is only shown: the caller looks at the run again, and asks what is open then.
    fn tell(&self, request: Request) -> Result<()> {
        match (self.send)(request) {
            Err(refusal) if refusal.is_bad_input() => error(refusal),
            sent => drop(sent?),
        }
        Ok(())
    }
}

/// A comment on the plan with each answer that differs from its default. `None` if the user backs out.
fn read_answers(questions: &[Assumption]) -> Option<String> {
    let mut answers = String::new();
    for (index, question) in questions.iter().enumerate() {
        say(ap_view::assumption_text(question));
        let answer = read_text("Your answer (Enter keeps that): ")?;
        if !answer.is_empty() && answer != question.default {
            answers += &ap_core::answer_line(index, &answer);
        }
    }
    Some(answers)
}

fn choice(question: &Question, action: Action) -> Choice<Action> {
    let (key, effect) = match (action, &question.subject) {
        (Action::Approve, _)
            if matches!(question.reason, ap_core::Reason::CommandsChanged { .. }) =>
        {
            ("a", "try these commands")
        }
        (Action::Approve, Subject::Baseline | Subject::Rewrite) => ("a", "go on all the same"),
        (Action::Approve, Subject::Grant { .. }) => ("a", "allow it for this project"),
        (Action::Skip, Subject::Grant { .. }) => ("s", "do not allow it"),
        (Action::Approve, _) => ("a", "accept the work as it is"),
        (Action::Retry, Subject::Task { .. }) => ("r", "have an agent try, with your answer"),
        (Action::Retry, _) => ("r", "try again"),
        (Action::Replan, _) => ("p", "have the Architect plan it anew"),
        (Action::Skip, Subject::Rewrite) => ("s", "leave the branch as it is"),
        (Action::Skip, _) => ("s", "go on without it, and without what needs it"),
        (Action::Done, _) => ("d", "you have done it yourself"),
        (Action::Abort, _) => ("x", "end the run; what has landed stays on its branch"),
    };
    Choice { value: action, key, name: action.name(), effect }
}

/// Asked for only where an agent will read it. `None` if the user backs out.
fn advice(question: &Question, action: Action) -> Option<String> {
    match (action, &question.subject) {
        (Action::Replan, _) | (Action::Retry, Subject::Task { .. } | Subject::Planning) => {
            read_text("Your answer or advice (Enter for none): ")
        }
        (Action::Retry, _) if matches!(question.reason, ap_core::Reason::NoGates { .. }) => {
            read_text("How are the tests run? (Enter for no advice): ")
        }
        _ => Some(String::new()),
    }
}
