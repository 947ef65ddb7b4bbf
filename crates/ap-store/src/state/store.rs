//! The one writer of `state.json` and of the files that are derived from it.

use std::fs;
use std::time::Duration;

use ap_core::{Entry, Event, Phase, QueueTurn, Run, apply};
use ap_files::durable;
use ap_view::report::Report;
use jiff::Timestamp;

use super::State;
use super::lock::WriteLock;
use super::timeline::TimelineWriter;
use crate::error::{At, Error, Result, if_present};
use crate::notes::{Notes, Section};
use crate::{Project, RunFolder, crash, stored};

pub struct Store {
    pub(super) project: Project,
    state: State,
    timeline: TimelineWriter,
    /// The plan's architecture as it was last written to `architecture.md`.
    noted_architecture: String,
    /// Whether that text may be of a plan that the user has yet to approve or refuse.
    may_have_proposal: bool,
    unsaved: bool,
    _lock: WriteLock,
}

impl Store {
    /// `None` if a runner is alive.
    pub fn for_runner(project: &Project) -> Result<Option<Self>> {
        Self::open(project, WriteLock::for_runner)
    }

    /// `None` if a runner is alive.
    pub fn for_a_moment(project: &Project) -> Result<Option<Self>> {
        Self::open(project, WriteLock::for_a_moment)
    }

    fn open(
        project: &Project,
        lock: fn(&Project) -> Result<Option<WriteLock>>,
    ) -> Result<Option<Self>> {
        if !project.current().state_path().exists() {
            return Err(Error::NoRun(project.root().into()));
        }
        project.create()?;
        let Some(lock) = lock(project)? else { return Ok(None) };
        let mut store = Self::new(project, project.state()?, lock)?;
        store.noted_architecture.clone_from(&store.state.run.brief.architecture);
        store.flush_timeline()?;
        Ok(Some(store))
    }

    fn new(project: &Project, state: State, lock: WriteLock) -> Result<Self> {
        Ok(Self {
            timeline: TimelineWriter::open(project.current().events_path())?,
            project: project.clone(),
            may_have_proposal: state.run.phase <= Phase::Approval,
            state,
            noted_architecture: String::new(),
            unsaved: false,
            _lock: lock,
        })
    }

    /// Saves a new run, and moves the finished one before it to `history/`.
    pub fn begin(project: &Project, state: State) -> Result<()> {
        Self::replace_run(project, state, None)
    }

    /// Makes an earlier run the current one again, in the place of one that has ended.
    pub fn bring_back(project: &Project, earlier: &RunFolder) -> Result<()> {
        let mut state = earlier.state()?.ok_or_else(|| Error::NoRun(earlier.0.clone()))?;
        // It left the queue long ago.
        state.run.queued_as = None;
        // `ap clean` may have freed them.
        state.run.inputs.attachments.retain(|file| project.attachment_path(file).exists());
        Self::replace_run(project, state, Some(earlier))?;
        fs::remove_dir_all(&earlier.0).at(&earlier.0)
    }

    /// `files` has the timeline and the logs of the new current run, if it is not new.
    fn replace_run(project: &Project, state: State, files: Option<&RunFolder>) -> Result<()> {
        project.create()?;
        let lock = WriteLock::for_a_moment(project)?.ok_or_else(Self::busy)?;
        let mut queue = project.has_had_a_queue().then(|| project.lock_queue()).transpose()?;
        if let Some(earlier) = project.current().state()? {
            Self::refuse_unfinished(&earlier.run)?;
            let turn = queue.as_ref().map(|locked| locked.queue.turn(&earlier.run));
            if state.run.queued_as.is_some_and(|id| turn != Some(QueueTurn::Starts(id))) {
                return Err(Error::Refused("the queue changed meanwhile; see `ap queue`".into()));
            }
            queue.iter_mut().try_for_each(|locked| locked.forget_started(&earlier.run))?;
            archive(project, &earlier)?;
        }
        // Left over if the user has moved a damaged state away.
        let events = project.current().events_path();
        if_present(fs::remove_file(&events)).at(&events)?;
        if let Some(from) = files {
            // The timeline is copied, since a crash before the save would have it removed above.
            if_present(fs::copy(from.events_path(), &events)).at(&events)?;
            let logs = project.current().logs();
            if !logs.exists() {
                if_present(fs::rename(from.logs(), &logs)).at(&logs)?;
            }
        }
        let mut store = Self::new(project, state, lock)?;
        crash::point("before-begin");
        store.save()?;
        crash::point("after-begin");
        queue.iter_mut().try_for_each(|locked| locked.forget_started(store.run()))
    }

    pub fn refuse_unfinished(run: &Run) -> Result<()> {
        if run.is_finished() { Ok(()) } else { Err(Self::busy()) }
    }

    fn busy() -> Error {
        Error::Refused(
            "this project has an unfinished run; see it with `ap status`, go on with `ap resume`, \
             or end it with `ap interact --abort`. A new goal can wait for it with --queue"
                .into(),
        )
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn run(&self) -> &Run {
        &self.state.run
    }

    pub fn into_state(self) -> State {
        self.state
    }

    pub fn apply(&mut self, event: Event) {
        apply(&mut self.state.run, event, Timestamp::now());
        self.unsaved = true;
    }

    /// Lets the next runner start these agents too.
    pub fn add_agents(
        &mut self,
        agents: impl IntoIterator<Item = (String, ap_drivers::Resolved)>,
    ) -> Result<()> {
        self.state.launch.agents.extend(agents);
        self.save().map(drop)
    }

    /// Time alone is worth a save only twice a minute, which is all that a crash can lose of it.
    pub fn count_work(&mut self, time: Duration) {
        let half_minutes = |run: &Run| run.worked_millis / 30_000;
        let (unsaved, before) = (self.unsaved, half_minutes(self.run()));
        self.apply(Event::Worked(time));
        let run = self.run();
        self.unsaved = unsaved || !run.timeline.is_empty() || half_minutes(run) != before;
    }

    /// This alone is not worth a save, since `live.json` keeps the same figure through a crash.
    pub fn count_spending(&mut self, job: ap_core::JobId, usd: f64) {
        let unsaved = self.unsaved;
        self.apply(Event::Spent { job, usd });
        self.unsaved = unsaved || !self.run().timeline.is_empty();
    }

    pub fn has_unsaved(&self) -> bool {
        self.unsaved
    }

    /// Returns what has happened since the last save.
    pub fn save(&mut self) -> Result<Vec<Entry>> {
        if let Some(news) = ap_view::latest_news(self.run()) {
            self.state.run.orchestrator_notes = news;
        }
        // Derived files come first: whoever sees the new state may go and read them.
        self.write_derived()?;
        let folder = self.project.current();
        // The old file lives on under a second name. Without hard links there is no such copy.
        let _ = fs::remove_file(folder.last_good_path());
        let _ = fs::hard_link(folder.state_path(), folder.last_good_path());
        crash::point("before-save");
        stored::write(&folder.state_path(), &self.state)?;
        crash::point("after-save");
        self.unsaved = false;
        self.flush_timeline()
    }

    fn write_derived(&mut self) -> Result<()> {
        let run = &self.state.run;
        let (notes, architecture) = (Notes::new(self.project.root()), &run.brief.architecture);
        if run.phase >= Phase::Approval && *architecture != self.noted_architecture {
            match run.phase {
                Phase::Approval => notes.propose(architecture, Some(&run.base))?,
                _ => notes.update(Section::Architecture, architecture, Some(&run.base))?,
            }
            self.noted_architecture.clone_from(architecture);
        }
        if run.phase > Phase::Approval && std::mem::take(&mut self.may_have_proposal) {
            notes.settle_proposal(!run.ending.aborted)?;
        }
        let summary = self.project.current().summary_path();
        if run.is_finished() {
            let report = Report::new(self.project.view(run), &self.project.secrets());
            durable::write(&summary, report.markdown().as_bytes()).at(&summary)
        } else {
            // A run that is taken up again must not leave its old ending on show.
            if_present(fs::remove_file(&summary)).map(drop).at(&summary)
        }
    }

    fn flush_timeline(&mut self) -> Result<Vec<Entry>> {
        let entries = std::mem::take(&mut self.state.run.timeline);
        self.timeline.append(&entries)?;
        Ok(entries)
    }
}

/// The old `state.json` stays until the new one replaces it, so a crash here only repeats this.
fn archive(project: &Project, earlier: &State) -> Result<()> {
    let (from, to) = (project.current(), RunFolder(project.history_dir().join(&earlier.run.id)));
    fs::create_dir_all(&to.0).at(&to.0)?;
    stored::write(&to.state_path(), earlier)?;
    for path in
        [RunFolder::events_path, RunFolder::summary_path, RunFolder::review_path, RunFolder::logs]
    {
        if !path(&to).exists() {
            if_present(fs::rename(path(&from), path(&to))).at(&path(&from))?;
        }
    }
    Ok(())
}
