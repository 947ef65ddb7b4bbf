//! A scratch project, a scripted model and a scripted user around one agent.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use ap_agent::{
    Agent, Answer, Confinement, Conversation, Duty, Error, Event, Host, Mode, Options, Places,
    PromptOutcome, Question, Reduction, WrittenRules,
};
use ap_model::{Api, Config};
use ap_testkit::Scratch;
use ap_testkit::model_server::{self, ModelServer, Reply, ToolResult};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const KEY: &str = "made-up-key-0123456789";

#[derive(Default)]
pub struct User {
    /// When they run out, nobody is there.
    pub answers: RefCell<VecDeque<Answer>>,
    pub questions: RefCell<Vec<String>>,
    pub warnings: RefCell<Vec<String>>,
    pub reductions: RefCell<Vec<Reduction>>,
    pub todos: RefCell<Vec<String>>,
    pub progress: RefCell<String>,
    pub is_present: Cell<bool>,
    /// These lines have been typed in mid-turn.
    pub steering: RefCell<Vec<String>>,
}

impl Host for User {
    fn report(&self, _: Option<&str>, event: Event<'_>) {
        match event {
            Event::Warning(text) => self.warnings.borrow_mut().push(text.into()),
            Event::Reduced { how, .. } => self.reductions.borrow_mut().push(how),
            Event::Progress(output) => drop(self.progress.replace(output.into())),
            Event::Todos(todos) => {
                drop(self.todos.replace(todos.iter().map(|t| t.content.clone()).collect()))
            }
            _ => {}
        }
    }

    fn ask(&self, question: Question<'_>) -> Answer {
        self.questions.borrow_mut().push(format!("{question:?}"));
        self.answers.borrow_mut().pop_front().unwrap_or(Answer::Nobody)
    }

    fn has_user(&self) -> bool {
        self.is_present.get()
    }

    fn take_steering(&self) -> Vec<String> {
        self.steering.take()
    }
}

pub struct Fixture {
    pub runtime: Runtime,
    pub scratch: Scratch,
    pub user: Rc<User>,
    pub api: Api,
    pub mode: Option<Mode>,
    pub duty: Duty,
    pub rules: WrittenRules,
    pub conversation: Conversation,
    pub max_turns: Option<u32>,
    /// The working folder, inside the project.
    pub folder: &'static str,
}

impl Fixture {
    pub fn new(mode: Mode) -> Self {
        let mut scratch = Scratch::empty();
        scratch.set_env("HARMLESS_NAME", KEY);
        Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
            scratch,
            user: Rc::default(),
            api: Api::Anthropic,
            mode: Some(mode),
            duty: Duty::Companion,
            rules: WrittenRules::default(),
            conversation: Conversation::New,
            max_turns: None,
            folder: "",
        }
    }

    /// A conversation, as on a terminal.
    pub fn with_user(mode: Mode) -> Self {
        let fixture = Self::new(mode);
        fixture.user.is_present.set(true);
        fixture
    }

    /// Drops `work` once the condition holds, which must be before it ends.
    pub fn drive_until<T>(&self, work: impl Future<Output = T>, condition: impl Fn() -> bool) {
        let holds = async {
            while !condition() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        self.runtime.block_on(async {
            tokio::select! { _ = work => panic!("the work ended too soon"), () = holds => {} }
        });
    }

    pub fn interrupt_when(&self, agent: &mut Agent, prompt: &str, condition: impl Fn() -> bool) {
        self.drive_until(agent.work(prompt), condition);
        agent.interrupted().unwrap();
    }

    pub fn places(&self) -> Places {
        let home = self.scratch.home();
        Places::new(&self.scratch.project().join(self.folder), &home, &home.join(".ap"))
    }

    pub fn write_at_home(&self, path: &str, text: &str) {
        self.scratch.write(self.scratch.home().join(path), text);
    }

    pub fn will_answer(&self, answers: impl Into<VecDeque<Answer>>) {
        self.user.answers.replace(answers.into());
    }

    pub fn try_start(&self, server: &ModelServer) -> Result<Agent, Error> {
        let wire = if self.api == Api::Anthropic {
            model_server::Api::Messages
        } else {
            model_server::Api::Chat
        };
        let options = Options {
            model: Config {
                base_url: Some(server.base_url(wire)),
                api_key: Some(KEY.into()),
                model: Some("scripted".into()),
                ..Config::new(self.api)
            },
            other_model: None,
            places: self.places(),
            env: self.scratch.env().iter().collect(),
            confinement: Confinement::Own(Default::default()),
            duty: self.duty.clone(),
            mode: self.mode,
            rules: self.rules.clone(),
            trust: false,
            conversation: self.conversation.clone(),
            max_turns: self.max_turns,
        };
        self.runtime.block_on(Agent::start(options, self.user.clone()))
    }

    pub fn start(&self, server: &ModelServer) -> Agent {
        self.try_start(server).unwrap()
    }

    pub fn work(&self, agent: &mut Agent, prompt: &str) -> Result<PromptOutcome, Error> {
        self.runtime.block_on(agent.work(prompt))
    }

    /// One prompt in a new agent. No request may be rejected.
    pub fn run(&self, server: &ModelServer, prompt: &str) -> Result<PromptOutcome, Error> {
        let outcome = self.work(&mut self.start(server), prompt);
        assert_eq!(server.stats().rejections, [""; 0]);
        outcome
    }

    /// Has the model make these calls, one a turn, and gives their results.
    pub fn results(&self, calls: impl IntoIterator<Item = Reply>) -> Vec<ToolResult> {
        let server = then_done(calls);
        self.run(&server, "Go.").unwrap();
        last_results(&server)
    }

    pub fn result(&self, call: Reply) -> ToolResult {
        self.results([call]).remove(0)
    }
}

pub fn then_done(replies: impl IntoIterator<Item = Reply>) -> ModelServer {
    ModelServer::replying(replies.into_iter().chain([Reply::text("Done.")]).collect::<Vec<_>>())
}

pub fn last_results(server: &ModelServer) -> Vec<ToolResult> {
    server.requests().last().unwrap().results().into_iter().cloned().collect()
}

pub fn done() -> PromptOutcome {
    PromptOutcome::Answer("Done.".into())
}

pub fn read(path: &str) -> Reply {
    Reply::call("Read", json!({"file_path": path}))
}

pub fn write(path: &str, content: &str) -> Reply {
    Reply::call("Write", json!({"file_path": path, "content": content}))
}

pub fn bash(command: &str) -> Reply {
    Reply::call("Bash", json!({"command": command}))
}

pub fn todos(content: &str) -> Value {
    json!({"todos": [{"content": content, "status": "in_progress", "activeForm": "Working"}]})
}

#[track_caller]
pub fn assert_fails(result: &ToolResult, words: &str) {
    assert!(result.is_error && result.text.contains(words), "{result:?} lacks {words:?}");
}
