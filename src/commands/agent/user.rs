//! The person at the terminal. They watch the agent, answer it, and can type while it works.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use ap_agent::{Answer, Event, Host, Question};
use ap_guard::printable;

use super::completion::Completions;
use super::keys::Keys;
use super::screen::Screen;
use super::typing::Typing;
use super::{questions, unless_interrupted};

/// This is how often the keyboard is read and the footer is redrawn.
const FRAME: Duration = Duration::from_millis(25);
/// A question waits for a pause this long, or the rest of a word such as "why" would answer it.
const PAUSE_IN_TYPING: Duration = Duration::from_millis(750);

pub struct User {
    pub screen: Screen,
    pub typing: RefCell<Typing>,
    pub completions: RefCell<Completions>,
    /// This is `Some` while the agent works, and `None` while a line editor has the terminal.
    keys: RefCell<Option<Keys>>,
    last_key_at: Cell<Option<Instant>>,
    /// This is shown before the draft while the agent is free to take a new prompt.
    prompt: RefCell<Option<String>>,
}

impl User {
    pub fn new() -> Self {
        Self {
            screen: Screen::for_chat(),
            typing: RefCell::default(),
            completions: RefCell::default(),
            keys: RefCell::default(),
            last_key_at: Cell::default(),
            prompt: RefCell::default(),
        }
    }

    /// Lets the user watch `work` and type meanwhile. Returns `None` if they stop it.
    pub async fn watch<T>(&self, activity: &str, work: impl Future<Output = T>) -> Option<T> {
        self.keys.replace(Keys::listen());
        self.screen.set_activity(activity);
        let escape = async {
            while !self.typing.borrow().wants_to_stop {
                self.screen.refresh(self.input_rows());
                tokio::time::sleep(FRAME).await;
                self.read_keys();
            }
        };
        let ended = unless_interrupted(async {
            tokio::select! {
                biased;
                () = escape => None,
                ended = work => Some(ended),
            }
        });
        let ended = ended.await.flatten();
        self.read_keys();
        self.keys.take();
        self.screen.settle();
        let mut typing = self.typing.borrow_mut();
        (typing.wants_to_stop, typing.wants_to_leave) = (false, false);
        ended
    }

    /// Like [`User::watch`], but shows a prompt, and ends early when a line is entered at it.
    pub async fn prompt_during(
        &self,
        activity: &str,
        prompt: &str,
        work: impl Future<Output = ()>,
    ) -> Option<Woken> {
        let line = async {
            loop {
                match &*self.typing.borrow() {
                    typing if !typing.entered.is_empty() => return Woken::ByLine,
                    typing if typing.wants_to_leave => return Woken::ToLeave,
                    _ => {}
                }
                tokio::time::sleep(FRAME).await;
            }
        };
        let either = async {
            tokio::select! {
                woken = line => woken,
                () = work => Woken::ByWork,
            }
        };
        self.prompt.replace(Some(prompt.into()));
        let woken = self.watch(activity, either).await;
        self.prompt.take();
        woken
    }

    fn read_keys(&self) {
        let pressed = self.keys.borrow_mut().as_mut().map(Keys::pressed).unwrap_or_default();
        for key in pressed {
            self.last_key_at.set(Some(Instant::now()));
            self.typing.borrow_mut().press(key, &self.completions.borrow());
        }
    }

    fn input_rows(&self) -> Vec<String> {
        let (typing, prompt) = (self.typing.borrow(), self.prompt.borrow());
        let waiting = typing.entered.iter().map(|line| self.screen.fit(&format!("Queued: {line}")));
        let mut rows: Vec<_> = waiting.collect();
        if prompt.is_some() || !typing.draft.is_empty() {
            // Wrapping drops a space at the end, which would leave the cursor behind.
            let prompt = prompt.as_deref().unwrap_or("› ");
            rows.extend(self.screen.wrap(&format!("{prompt}{}.", typing.draft)));
            rows.last_mut().map(String::pop);
        }
        rows
    }

    /// What is typed until then is a message for the model, and no answer to the coming question.
    fn wait_for_pause_in_typing(&self) {
        self.read_keys();
        while self.last_key_at.get().is_some_and(|at| at.elapsed() < PAUSE_IN_TYPING) {
            self.screen.refresh(self.input_rows());
            std::thread::sleep(FRAME);
            self.read_keys();
        }
    }
}

/// What ended the wait at a prompt.
pub enum Woken {
    ByLine,
    ByWork,
    ToLeave,
}

impl Host for User {
    fn report(&self, subagent: Option<&str>, event: Event<'_>) {
        self.screen.report(subagent, event);
    }

    fn ask(&self, question: Question<'_>) -> Answer {
        self.wait_for_pause_in_typing();
        if self.typing.borrow().wants_to_stop {
            return Answer::No(None);
        }
        let was_listening = self.keys.take().is_some();
        let _footer = self.screen.without_footer();
        let answer = questions::ask(&self.screen, question);
        self.keys.replace(was_listening.then(Keys::listen).flatten());
        answer
    }

    fn has_user(&self) -> bool {
        true
    }

    fn take_steering(&self) -> Vec<String> {
        self.read_keys();
        let lines = self.typing.borrow_mut().take_steering(&self.completions.borrow());
        self.screen.refresh(self.input_rows());
        lines.iter().for_each(|line| self.screen.line(format!("› {}", printable(line))));
        lines
    }
}
