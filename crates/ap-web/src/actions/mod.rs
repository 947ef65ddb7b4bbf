//! From a submitted form to the requests that the command line would post.

mod afterwards;
mod review;

use std::hash::{DefaultHasher, Hash, Hasher};

use ap_core::{Action, Adjustment, Answer, Plan, Request, Run, TaskSpec};
use ap_store::config;
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use crate::app::App;
use crate::error::Problem;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
enum Purpose {
    Steering(Intent),
    Review(review::Intent),
    Afterwards(afterwards::Intent),
}

impl TryFrom<String> for Purpose {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let given = || StrDeserializer::<serde::de::value::Error>::new(&name);
        (Intent::deserialize(given()).map(Self::Steering))
            .or_else(|_| review::Intent::deserialize(given()).map(Self::Review))
            .or_else(|_| afterwards::Intent::deserialize(given()).map(Self::Afterwards))
            .map_err(|_| format!("there is no intent {name:?}"))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Intent {
    Pause,
    Resume,
    TryNow,
    Plan,
    Answer,
    Note,
    Add,
}

/// The fields of every form. Each intent reads its own.
#[derive(Deserialize)]
pub(crate) struct Submission {
    intent: Purpose,
    project: String,
    /// The run that the page showed.
    run: String,
    /// The [`fingerprint`] of the plan that the page showed.
    plan: Option<String>,
    question: Option<String>,
    task: Option<String>,
    choice: Option<Action>,
    max_cost: Option<String>,
    max_time: Option<String>,
    #[serde(default)]
    text: String,
    #[serde(default)]
    headline: String,
    #[serde(default)]
    criteria: String,
    /// The field is sent once for each task that is ticked.
    #[serde(skip)]
    after: Vec<String>,
    #[serde(flatten)]
    review: review::Fields,
    #[serde(flatten)]
    afterwards: afterwards::Fields,
    /// One for each of the Architect's questions, in their order.
    #[serde(skip)]
    answers: Vec<String>,
}

pub fn fingerprint(plan: &Plan) -> String {
    let mut hasher = DefaultHasher::new();
    serde_json::to_string(plan).unwrap_or_default().hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

impl Submission {
    pub fn read(body: &[u8]) -> Result<Self, serde_urlencoded::de::Error> {
        let fields: Vec<(String, String)> = serde_urlencoded::from_bytes(body)?;
        let all = |wanted: &str| {
            let named = fields.iter().filter(|(name, _)| name == wanted);
            named.map(|(_, value)| value.clone()).collect()
        };
        Ok(Self {
            after: all("after"),
            answers: all("answer"),
            ..serde_urlencoded::from_bytes(body)?
        })
    }

    /// `id` is the same whenever this very submission is repeated.
    pub fn carry_out(&self, app: &App, id: &str) -> Result<(), Problem> {
        let project = app.project(&self.project)?;
        let (view, text) = (app.view(&project, Some(&self.run))?, self.text());
        let suits_any_run =
            matches!(self.intent, Purpose::Afterwards(it) if it.suits_an_earlier_run());
        if view.is_past && !suits_any_run {
            return Err(Problem::refused("a new run has started since this page was shown"));
        }
        let requests = match self.intent {
            Purpose::Steering(intent) => {
                self.requests(intent, view.run()).map_err(Problem::refused)?
            }
            Purpose::Review(intent) => return self.review.carry_out(&view, intent, id, &text),
            Purpose::Afterwards(intent) => {
                return self.afterwards.carry_out(app, &view, intent, id, &text);
            }
        };
        for (at, request) in requests.into_iter().enumerate() {
            ap_ops::steer_once(&app.home, &project, &format!("{id}-{at}"), request)?;
        }
        Ok(())
    }

    /// What the user typed, to be handed back if it is refused.
    pub fn typed(&self) -> String {
        [&self.headline, &self.answer_lines(), &self.text, &self.criteria]
            .map(|field| field.trim())
            .join("\n\n")
            .trim()
            .into()
    }

    /// Browsers send line breaks as CRLF.
    fn text(&self) -> String {
        self.text.trim().replace("\r\n", "\n")
    }

    fn requests(&self, intent: Intent, run: &Run) -> Result<Vec<Request>, String> {
        let text = self.text();
        let (task, action) = (self.task.clone(), self.choice);
        let request = match intent {
            Intent::Pause => Request::Pause,
            Intent::TryNow => Request::TryAgentsNow,
            Intent::Resume => {
                return Ok(self.new_caps()?.into_iter().chain([Request::Resume]).collect());
            }
            Intent::Plan => {
                let shown = Box::new(run.plan());
                if self.plan != Some(fingerprint(&shown)) {
                    return Err("the plan has changed since it was shown; read it again".into());
                }
                let text = self.answer_lines() + &text;
                if !matches!(action, Some(Action::Approve | Action::Skip)) && text.is_empty() {
                    return Err("say what should change in the plan".into());
                }
                Request::AnswerPlan { shown, action, text }
            }
            Intent::Answer if action.is_none() && text.is_empty() => {
                return Err("write your answer first".into());
            }
            Intent::Answer => Request::Answer(Answer {
                work_elsewhere: None,
                question: self.question.clone(),
                task,
                action,
                text,
            }),
            Intent::Note => Request::Note { task, text },
            Intent::Add => Request::AddTasks { tasks: vec![self.new_task(text)] },
        };
        Ok(vec![request])
    }

    fn answer_lines(&self) -> String {
        let given = self.answers.iter().enumerate().filter(|(_, it)| !it.trim().is_empty());
        given.map(|(index, answer)| ap_core::answer_line(index, answer)).collect()
    }

    fn new_caps(&self) -> Result<Option<Request>, String> {
        let cost = self.max_cost.as_deref().map(config::parse_cost).transpose()?;
        let time = self.max_time.as_deref().map(config::parse_duration).transpose()?;
        let max_seconds = time.map(|time| time.as_secs());
        let caps = Adjustment { jobs: None, max_cost_usd: cost, max_seconds };
        Ok((caps != Adjustment::default()).then_some(Request::Adjust(caps)))
    }

    fn new_task(&self, description: String) -> TaskSpec {
        let filled = |part: &str| Some(part.trim().to_owned()).filter(|part| !part.is_empty());
        TaskSpec {
            description,
            criteria: self.criteria.lines().filter_map(filled).collect(),
            depends_on: self.after.clone(),
            ..TaskSpec::new("", self.headline.trim())
        }
    }
}
