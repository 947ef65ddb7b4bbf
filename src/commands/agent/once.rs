//! Does one task and exits. There is nobody to ask.

use std::io::{self, BufRead, IsTerminal, Read};
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use ap_agent::{Agent, Duty, Host, Options, PromptOutcome};
use ap_core::{Setback, Usage};
use ap_drivers::builtin::Line;

use super::Format;
use super::json::{self, Json};
use super::screen::Screen;
use crate::exit::{Exit, refusal};
use crate::terminal;

/// A caller that leaves standard input open by accident must not hang us.
const INPUT_PATIENCE: Duration = Duration::from_secs(3);
const LARGEST_INPUT: u64 = 16 << 20;

/// Adds whatever is piped in to the prompt.
pub fn with_input(prompt: String) -> Result<String> {
    let mut input = Vec::new();
    if !io::stdin().is_terminal() && (prompt.is_empty() || input_arrives()) {
        io::stdin().take(LARGEST_INPUT + 1).read_to_end(&mut input)?;
    }
    if input.len() as u64 > LARGEST_INPUT {
        return Err(refusal("standard input is over 16 MiB; name a file in the prompt instead"));
    }
    let whole = format!("{prompt}\n\n{}", String::from_utf8_lossy(&input));
    if whole.trim().is_empty() {
        return Err(refusal("there is no prompt; give one as an argument or on standard input"));
    }
    Ok(whole.trim().into())
}

fn input_arrives() -> bool {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::stdin().lock().fill_buf().is_ok()));
    receiver.recv_timeout(INPUT_PATIENCE).unwrap_or_else(|_| {
        terminal::note(
            "going on without standard input, on which nothing came in 3 s; save a slow \
             command's output to a file first, or add </dev/null to skip the wait",
        );
        false
    })
}

fn print_error(format: Format, message: String, setback: Setback, usage: Usage) {
    if format != Format::Text {
        json::print(&Line::Error { message, setback, usage }, None);
    }
}

/// A script that asked for JSON gets it even when the agent never starts.
pub fn refuse(error: &anyhow::Error, format: Format) {
    let cause = format!("{error:#}");
    print_error(format, cause.clone(), Setback::Failed { cause }, Usage::default());
}

pub async fn run(options: Options, prompt: &str, format: Format) -> Result<Exit> {
    let screen = Rc::new(Screen::aside());
    let host: Rc<dyn Host> = match format {
        Format::Text => screen.clone(),
        Format::Json | Format::StreamJson => Rc::new(Json {
            streams: format == Format::StreamJson,
            is_job: !matches!(options.duty, Duty::Companion),
        }),
    };
    let fail = |message, setback, usage| print_error(format, message, setback, usage);
    let started = Agent::start(options, host).await;
    let mut agent = started
        .inspect_err(|e| fail(e.to_string(), e.into(), Usage::default()))
        .map_err(super::failure)?;
    let conversation = agent.id().to_owned();
    if format == Format::StreamJson {
        let model = agent.model().into();
        json::print(&Line::Start { conversation: conversation.clone(), model }, None);
    }

    let ended = super::unless_interrupted(agent.work(prompt)).await;
    screen.settle();
    let Some(ended) = ended else {
        agent.interrupted().map_err(super::failure)?;
        fail("interrupted".into(), Setback::Interrupted, agent.usage());
        terminal::note(format!("interrupted; to go on: ap agent --resume {conversation}"));
        return Ok(Exit::Paused);
    };
    if matches!(ended, Err(ap_agent::Error::TurnLimit(_))) {
        terminal::note(format!("to go on: ap agent --resume {conversation}"));
    }
    let result = match ended
        .inspect_err(|e| fail(e.to_string(), e.into(), agent.usage()))
        .map_err(super::failure)?
    {
        PromptOutcome::Answer(text) | PromptOutcome::HandedOver(text) => text,
        PromptOutcome::Proposed(plan) => {
            terminal::note(format!(
                "to carry it out: ap agent --resume {conversation} --mode auto -p \"Go ahead\""
            ));
            plan
        }
        PromptOutcome::Declined => String::new(),
    };
    match format {
        Format::Text => terminal::say(result.trim_end()),
        _ => json::print(&Line::Result { conversation, result, usage: agent.usage() }, None),
    }
    Ok(Exit::Done)
}
