//! `AskUserQuestion`, with which the model puts a choice to the user.

use serde::Deserialize;

use crate::calls::USER_ANSWERED;
use crate::session::Session;
use crate::{Answer, ModelQuestion, Question};

const MOST_QUESTIONS: usize = 4;
const MOST_OPTIONS: usize = 9;

#[derive(Deserialize)]
pub(super) struct AskUserQuestion {
    #[serde(deserialize_with = "super::unquoted")]
    questions: Option<Vec<ModelQuestion>>,
}

impl Session {
    pub(super) fn ask_user_question(&self, ask: AskUserQuestion) -> Result<String, String> {
        let questions = ask.questions.unwrap_or_default();
        if !(1..=MOST_QUESTIONS).contains(&questions.len()) {
            return Err(format!("Ask 1 to {MOST_QUESTIONS} questions at a time."));
        }
        if questions.iter().any(|one| one.question.trim().is_empty()) {
            return Err("A question is empty.".into());
        }
        if questions.iter().any(|one| one.options.len() > MOST_OPTIONS) {
            return Err(format!("A question has at most {MOST_OPTIONS} options."));
        }
        let mut result = USER_ANSWERED.to_owned();
        for asked in &questions {
            let question = &asked.question;
            let Answer::Said(answer) = self.shared.host.ask(Question::FromModel(asked)) else {
                self.declined(None);
                return Err(format!("{result}\n- {question} (They stopped here, with no answer.)"));
            };
            self.keep_users_words(format!("Asked \"{question}\", the user answered: {answer}"));
            result += &format!("\n- {question} {answer}");
        }
        Ok(result)
    }
}
