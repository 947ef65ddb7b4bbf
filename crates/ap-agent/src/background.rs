//! Commands that keep running between tool calls. They end when the agent does.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ap_process::Spec;

use crate::process::Process;
use crate::text;

const MOST_RUNNING: usize = 8;
const COMMAND_TOKENS: u64 = 30;

#[derive(Default)]
pub(crate) struct BackgroundCommands(RefCell<Vec<Rc<BackgroundCommand>>>);

pub(crate) struct BackgroundCommand {
    pub id: String,
    pub process: Process,
    command: String,
    /// Whether the model has been told that the command has ended.
    end_is_known: Cell<bool>,
}

impl BackgroundCommand {
    /// Says in a sentence whether the command is running, or how it ended.
    pub fn state(&self) -> String {
        let Some(ended) = self.process.ended() else { return format!("{} is running.", self.id) };
        self.end_is_known.set(true);
        match ended {
            Ok(ending) => format!("{} {ending}.", self.id),
            Err(cause) => format!("{} could not be started: {cause}.", self.id),
        }
    }
}

impl BackgroundCommands {
    pub fn start(&self, command: &str, spec: Spec) -> Result<Rc<BackgroundCommand>, String> {
        let running = self.running();
        if running.len() >= MOST_RUNNING {
            return Err(format!(
                "{MOST_RUNNING} background commands are running already. Stop one with \
                 KillShell:\n{}",
                running.join("\n")
            ));
        }
        let mut all = self.0.borrow_mut();
        let started = Rc::new(BackgroundCommand {
            id: format!("bash-{}", all.len() + 1),
            process: Process::start(spec),
            command: text::shorten(&text::one_line(command), COMMAND_TOKENS),
            end_is_known: Cell::new(false),
        });
        all.push(started.clone());
        Ok(started)
    }

    pub fn get(&self, id: &str) -> Result<Rc<BackgroundCommand>, String> {
        let found = self.0.borrow().iter().find(|command| command.id == id).cloned();
        found.ok_or_else(|| match self.running().as_slice() {
            [] => format!("There is no background command {id}, and none is running."),
            running => format!(
                "There is no background command {id}. These are running:\n{}",
                running.join("\n")
            ),
        })
    }

    /// Returns a line for each running command, with its id.
    pub fn running(&self) -> Vec<String> {
        let all = self.0.borrow();
        let running = all.iter().filter(|command| command.process.ended().is_none());
        running.map(|running| format!("{}: {}", running.id, running.command)).collect()
    }

    /// Returns a sentence for each command that has ended without the model's knowing.
    pub fn newly_ended(&self) -> Vec<String> {
        let all = self.0.borrow();
        let ended =
            all.iter().filter(|one| !one.end_is_known.get() && one.process.ended().is_some());
        ended
            .map(|one| format!("Background command {} BashOutput has its output.", one.state()))
            .collect()
    }
}
