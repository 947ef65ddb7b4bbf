//! A run as it unfolds, read from disk, so that it looks the same whichever process runs it.

use std::time::{Duration, Instant};

use ap_core::{Entry, EntryKind, Phase};
use ap_store::{Project, State, Timeline};

use super::board::Board;
use super::latest::Latest;
use super::screen::Screen;
use super::{Line, Tone, plan, show, times, width};

pub struct View<'a> {
    project: &'a Project,
    timeline: Timeline,
    state: Latest<'a>,
    /// Nobody will be asked about the plan, so it is shown as soon as there is one.
    owes_plan: bool,
    screen: Option<Screen>,
    /// The working time before this view, and when it began.
    clock: (Duration, Instant),
}

impl<'a> View<'a> {
    /// Shows a new run from its start, and any other from now on.
    pub fn new(project: &'a Project, state: &State) -> Self {
        let run = &state.run;
        let mut timeline = Timeline::from_start(&project.current());
        let is_new = run.issued.job == 0;
        if !is_new {
            timeline.read_new();
        }
        Self {
            project,
            timeline,
            state: Latest::new(project),
            owes_plan: run.settings.auto_approve && (is_new || run.phase < Phase::Approval),
            screen: None,
            clock: (Duration::from_millis(run.worked_millis), Instant::now()),
        }
    }

    /// Until [`Self::close_board`], nothing else may be printed.
    pub fn open_board(&mut self) {
        self.screen = Screen::open();
        if let Some(state) = self.screen.as_ref().and_then(|_| self.state.get()) {
            self.clock = (Duration::from_millis(state.run.worked_millis), Instant::now());
        }
    }

    /// Prints what is new, and leaves the terminal as it was.
    pub fn close_board(&mut self) {
        self.screen = None;
        self.catch_up();
    }

    pub fn catch_up(&mut self) {
        show(self.news());
    }

    pub fn refresh(&mut self, hint: &str) {
        let news = self.news();
        let Some(screen) = &mut self.screen else { return show(news) };
        let board = self.state.get().map(|state| {
            let board = Board {
                view: self.project.view(&state.run),
                live: &self.project.live(),
                elapsed: self.clock.0 + self.clock.1.elapsed(),
                hint,
            };
            board.lines(screen.room())
        });
        screen.draw(&news, &board.unwrap_or_default());
    }

    fn news(&mut self) -> Vec<Line> {
        let entries = self.timeline.read_new();
        let plan = if self.owes_plan && !entries.is_empty() { self.plan() } else { Vec::new() };
        // It goes before the first word about any of its tasks.
        let before = entries.iter().take_while(|entry| entry.task.is_none()).count();
        let (before, after) = entries.split_at(before);
        before.iter().flat_map(lines).chain(plan).chain(after.iter().flat_map(lines)).collect()
    }

    fn plan(&mut self) -> Vec<Line> {
        let planned = |state: &&State| state.run.phase > Phase::Approval;
        let Some(state) = self.state.get().filter(planned) else { return Vec::new() };
        self.owes_plan = false;
        if state.run.tasks.is_empty() {
            return Vec::new();
        }
        let blank = || [Line::default()];
        blank()
            .into_iter()
            .chain(plan::proposal(state, plan::Depth::Brief))
            .chain(blank())
            .collect()
    }
}

pub fn show_entries(entries: &[Entry]) {
    show(entries.iter().flat_map(lines));
}

/// One line in a log, however long. On a terminal, a few that fit.
fn lines(entry: &Entry) -> Vec<Line> {
    const MOST: usize = 4;
    let task = entry.task.as_ref().map(|task| format!("{task}: ")).unwrap_or_default();
    let (mark, tone) = match ap_view::event_kind(&entry.event) {
        EntryKind::Progress => (' ', Tone::Plain),
        EntryKind::Landed | EntryKind::Completed => ('✓', Tone::Good),
        EntryKind::Setback | EntryKind::Waiting | EntryKind::Paused => ('!', Tone::Attention),
        EntryKind::NeedsUser => ('?', Tone::Attention),
        EntryKind::Failed => ('✗', Tone::Bad),
    };
    let (text, width) = (task + &ap_view::event_text(&entry.event), width());
    if width == usize::MAX {
        return vec![Line::plain(format!("{} {text}", times::date_and_clock(entry.at)))];
    }
    let start = Line::of(Tone::Faint, times::clock(entry.at)).then(tone, format!(" {mark} "));
    let mut lines = start.hanging(tone, &text, width - 1);
    if lines.len() > MOST {
        lines.truncate(MOST);
        lines[MOST - 1] = lines[MOST - 1].clone().then(Tone::Faint, "…");
    }
    lines
}
