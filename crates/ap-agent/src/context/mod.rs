//! Keeps every request inside the model's window, by the least harmful means that frees enough.
//!
//! An edit of the history empties the provider's cache and voids its signed thinking, so the
//! history is only appended to until it is nearly full, and then cut by a lot.

mod reducers;
mod restate;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use ap_core::Setback;
use ap_model::{Message, Reply, Request, Stop};

use self::restate::{Moment, Opening};
use crate::notes::Notes;
use crate::session::Session;
use crate::{Error, Event, Reduction, disk, text};

const SUMMARY_REQUEST: &str = include_str!("../prompts/summary.md");
const MOST_OVERFLOWS: u32 = 3;
/// A request this small fits any window, so it need not wait for the server to state one.
const SURELY_FITS: u64 = 3_000;
const LARGEST_RESTATED_FILE: u64 = 64 << 10;

impl Session {
    pub(crate) async fn learn_window(&mut self) {
        if self.gauge.known_window.is_none() {
            self.gauge.settle_window(self.client.window().await);
        }
    }

    pub(crate) fn size_of(&self, messages: &[Message]) -> u64 {
        self.gauge.size(self.request(messages).estimated_tokens())
    }

    /// Refuses a prompt that would not fit even alone, since cutting it would lose the user's
    /// words.
    pub(crate) async fn admit(&mut self, prompt: &Message) -> Result<(), Error> {
        let tokens = self.size_of(std::slice::from_ref(prompt));
        if tokens > SURELY_FITS {
            self.learn_window().await;
            if tokens > self.gauge.ceiling() {
                return Err(Error::PromptTooLong { tokens, window: self.gauge.window() });
            }
        }
        Ok(())
    }

    /// Sends the history, after making room for it, and again if the server finds it too long.
    pub(crate) async fn send_within_window(&mut self) -> Result<Reply, Error> {
        if self.size_of(&self.messages) > SURELY_FITS {
            self.learn_window().await;
        }
        self.make_room().await?;
        let mut overflows = 0;
        loop {
            let request = self.request(&self.messages);
            let estimated = request.estimated_tokens();
            let stream = |event: ap_model::Event| self.report(event.into());
            match self.client.send(request, stream).await {
                Ok(reply) => {
                    let counted = reply.usage.input_tokens + reply.usage.cached_tokens;
                    if counted > 0 {
                        self.gauge.calibrate(estimated, counted);
                    }
                    self.spend(reply.turn.text(), &reply);
                    return Ok(reply);
                }
                Err(error @ ap_model::Error::Overflow { prompt_tokens, window, .. }) => {
                    overflows += 1;
                    let unchanged = self.gauge;
                    self.gauge.overflowed(estimated, prompt_tokens, window);
                    if overflows > MOST_OVERFLOWS || !self.make_room().await? {
                        self.gauge = unchanged;
                        return Err(error.into());
                    }
                }
                Err(ap_model::Error::Rejected { message }) if !self.model_has_replied() => {
                    return Err(Error::FirstRequestRejected(message));
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn model_has_replied(&self) -> bool {
        self.notes.borrow().summary.is_some()
            || self.messages.iter().any(|message| matches!(message, Message::Assistant(_)))
    }

    /// Says whether the history got shorter.
    async fn make_room(&mut self) -> Result<bool, Error> {
        let size = self.size_of(&self.messages);
        let fits = size <= self.gauge.ceiling();
        if size <= self.gauge.trigger() || (fits && size < self.gauge.patient_until) {
            return Ok(false);
        }
        self.gauge.patient_until = size + self.gauge.window() / 20;
        let floor = self.size_of(&[self.opening(&self.notes.borrow(), Moment::DuringRequest, "")]);
        if fits && size < floor + self.gauge.window() / 10 {
            return Ok(false);
        }

        let target = self.gauge.target(floor);
        let (mut lighter, how) = self.lighten(target);
        if self.size_of(&lighter) <= target && self.adopt(lighter.clone(), how)? {
            return Ok(true);
        }
        ap_model::strip_thinking(&mut lighter);
        match self.summarise(if fits { &self.messages } else { &lighter }, "").await {
            Ok(summary) => {
                if self.adopt_summary(summary, Moment::DuringRequest)?
                    && self.size_of(&self.messages) <= self.gauge.ceiling()
                {
                    return Ok(true);
                }
            }
            // An outage or a limit passes, so it is no reason to give up any history.
            Err(error) if !matches!(Setback::from(&error), Setback::Failed { .. }) => {
                return Err(error);
            }
            Err(error) => self.report(Event::Warning(&format!("no summary was made: {error}"))),
        }
        if fits {
            return Ok(false);
        }
        self.force_to_fit(floor)?;
        Ok(self.size_of(&self.messages) < size)
    }

    /// Returns a copy of the history with old results stubbed and, if that is not enough, stale
    /// turns removed.
    fn lighten(&self, target: u64) -> (Vec<Message>, Reduction) {
        let mut messages = self.messages.clone();
        let recent = reducers::start_of_recent(&messages, self.gauge.share(6));
        reducers::stub_results(&mut messages, recent, &self.shared.archive);
        if self.size_of(&messages) <= target {
            return (messages, Reduction::Micro);
        }
        reducers::snip(&mut messages, recent, &self.shared.archive);
        (messages, Reduction::Snip)
    }

    /// This is the last resort, for when the history is too long to send and no summary has helped.
    fn force_to_fit(&mut self, floor: u64) -> Result<(), Error> {
        let (lighter, how) = self.lighten(self.gauge.trigger());
        if self.size_of(&lighter) <= self.gauge.ceiling() {
            return self.adopt(lighter, how).map(drop);
        }
        let opening =
            self.opening(&self.notes.borrow(), Moment::DuringRequest, &self.archive_history()?);
        let room = self.gauge.trigger().saturating_sub(floor).min(self.gauge.share(1)) / 2;
        self.adopt(reducers::trim(&lighter, opening, room), Reduction::Trim).map(drop)
    }

    /// Replaces the history with a summary now. Says whether that made it shorter.
    pub(crate) async fn compact(&mut self, focus: &str) -> Result<bool, Error> {
        if self.messages.is_empty() {
            return Ok(false);
        }
        self.close_open_calls()?;
        self.learn_window().await;
        let summary = self.summarise(&self.messages, focus).await?;
        self.adopt_summary(summary, Moment::BetweenRequests)
    }

    /// The system prompt and tools stay as they are, since signed thinking covers them.
    async fn summarise(&self, history: &[Message], focus: &str) -> Result<String, Error> {
        let longest = self.gauge.share(8).clamp(200, 6_000);
        let asking = SUMMARY_REQUEST.replace("{words}", &(longest / 3).to_string()) + focus;
        let asking = Message::user(text::reminder(&asking));
        let mut messages = [history, std::slice::from_ref(&asking)].concat();
        let mut overflows = 0;
        loop {
            if self.size_of(&messages) < self.gauge.window() || overflows == MOST_OVERFLOWS {
                match self.ask_for_summary(&messages).await {
                    Err(Error::Model(ap_model::Error::Overflow { .. }))
                        if overflows < MOST_OVERFLOWS => {}
                    other => return other.map(|summary| text::shorten(&summary, longest)),
                }
            }
            overflows += 1;
            let half = reducers::estimate(&messages).min(self.gauge.share(1)) / 2;
            messages = reducers::trim(
                history,
                self.opening(&self.notes.borrow(), Moment::DuringRequest, "a file"),
                half,
            );
            messages.push(asking.clone());
            ap_model::strip_thinking(&mut messages);
        }
    }

    async fn ask_for_summary(&self, messages: &[Message]) -> Result<String, Error> {
        let request = Request { forbid_calls: true, ..self.request(messages) };
        let reply = self.client.send(request, |_| {}).await?;
        self.spend("", &reply);
        match reply.turn.text().trim() {
            _ if reply.stop == Stop::Refused => Err(Error::Refused),
            "" => Err(Error::EmptySummary),
            summary => Ok(summary.into()),
        }
    }

    fn adopt_summary(&mut self, summary: String, moment: Moment) -> Result<bool, Error> {
        let notes = Notes { summary: Some(summary), ..self.notes.borrow().clone() };
        let history = vec![self.opening(&notes, moment, &self.archive_history()?)];
        if self.size_of(&history) < self.size_of(&self.messages) {
            self.notes.replace(notes);
        }
        self.adopt(history, Reduction::Summary)
    }

    /// Makes `messages` the history, unless that gains nothing.
    fn adopt(&mut self, mut messages: Vec<Message>, how: Reduction) -> Result<bool, Error> {
        let (before, after) = (self.size_of(&self.messages), self.size_of(&messages));
        if after >= before {
            return Ok(false);
        }
        ap_model::strip_thinking(&mut messages);
        self.replace_history(messages)?;
        self.gauge.patient_until = after + self.gauge.window() / 20;
        self.report(Event::Reduced { how, before, after });
        Ok(true)
    }

    fn archive_history(&self) -> Result<String, Error> {
        let archive = &self.shared.archive;
        archive.keep_messages(&self.messages).map_err(Error::io(&archive.folder))
    }

    fn opening(&self, notes: &Notes, moment: Moment, archived_in: &str) -> Message {
        let readable = self.shared.permissions.borrow().readable();
        let read_file = |path: &Path| {
            let is_small = fs::metadata(path).ok()?.len() <= LARGEST_RESTATED_FILE;
            let text = (is_small && readable.after_links(path)).then(|| disk::read_text(path))?;
            Some(self.shared.hide_key(text.ok()?))
        };
        let background_commands = &self.shared.background.running();
        let opening =
            Opening { notes, gauge: &self.gauge, moment, archived_in, background_commands };
        Message::user(opening.text(read_file))
    }
}
