//! A conversation that is too long for the server goes on all the same.

use std::cell::RefCell;
use std::rc::Rc;

use ap_agent::{Agent, Answer, Confinement, Conversation, Duty, Event, Host, Mode, Options};
use ap_agent::{Places, PromptOutcome, Question, WrittenRules};
use ap_model::{Api, Config};
use ap_testkit::Scratch;
use ap_testkit::model_server::{ModelServer, Reply};
use serde_json::json;

use crate::{WINDOW, config};

/// Keeps the size of the history before and after each reduction.
#[derive(Default)]
struct Watcher(RefCell<Vec<(u64, u64)>>);

impl Host for Watcher {
    fn report(&self, _: Option<&str>, event: Event<'_>) {
        if let Event::Reduced { before, after, .. } = event {
            self.0.borrow_mut().push((before, after));
        }
    }

    fn ask(&self, _: Question<'_>) -> Answer {
        Answer::Nobody
    }
}

/// The agent is told a window far too large, so only the server's refusal can make it reduce.
fn options(scratch: &Scratch, model: Config, conversation: Conversation) -> Options {
    let home = scratch.home();
    Options {
        model: Config { context_window: Some(100_000), ..model },
        other_model: None,
        places: Places::new(scratch.project(), &home, &home.join(".ap")),
        env: scratch.env().iter().collect(),
        confinement: Confinement::Own(Default::default()),
        duty: Duty::Reader { system: "Answer in one sentence.".into() },
        mode: Some(Mode::Auto),
        rules: WrittenRules::default(),
        trust: false,
        conversation,
        max_turns: Some(5),
    }
}

/// The real model cannot be relied on to read a file, so a scripted one fills the history.
async fn long_conversation() -> Scratch {
    let scratch = Scratch::empty();
    scratch.write("notes", "The weather was mild and nothing else happened.\n".repeat(300));
    let read = Reply::call("Read", json!({"file_path": "notes"}));
    let server = ModelServer::replying([read, Reply::text("I have read the notes.")]);
    let model = Config { base_url: Some(server.url()), ..Config::new(Api::Anthropic) };
    let options = options(&scratch, model, Conversation::New);
    let mut agent = Agent::start(options, Rc::new(Watcher::default())).await.expect("an agent");
    agent.work("Read the notes.").await.expect("the scripted model answers");
    scratch
}

#[tokio::test]
async fn the_agent_recovers_from_overflow() {
    for api in Api::ALL {
        let scratch = long_conversation().await;
        let watcher = Rc::new(Watcher::default());
        let options = options(&scratch, config(api), Conversation::Latest);
        let mut agent = Agent::start(options, watcher.clone()).await.unwrap();
        let outcome = agent.work("What is the capital of France?").await.unwrap();

        let reductions = watcher.0.take();
        println!("{api:?}: reduced {reductions:?}, then {outcome:?}");
        assert!(reductions.iter().any(|&(before, after)| before > WINDOW && after < WINDOW));
        assert!(matches!(outcome, PromptOutcome::Answer(text) if text.contains("Paris")));
        assert_eq!(agent.context_use().await.window, WINDOW);
    }
}
