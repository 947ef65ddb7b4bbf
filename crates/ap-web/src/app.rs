//! Reading projects. A state is parsed again only when its file has changed.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ap_core::{Job, Run};
use ap_store::{Activity, Home, Live, Project, RunFolder, State};
use ap_view::RunView;
use jiff::Timestamp;

use crate::branches::Branches;
use crate::comparison::Comparisons;
use crate::error::Problem;
use crate::links::Links;
use crate::once::Submissions;

const TITLE_BYTES: usize = 200;

pub(crate) struct App {
    pub home: Home,
    /// The secret path with which every link begins.
    pub root: String,
    pub submissions: Submissions,
    pub comparisons: Comparisons,
    branches: Branches,
    /// The projects as they were last listed.
    listed: Mutex<Vec<Project>>,
    readings: Mutex<HashMap<PathBuf, Reading>>,
}

/// What came of reading one version of a `state.json`.
#[derive(Clone)]
pub(crate) struct Reading {
    pub stamp: Option<FileStamp>,
    pub state: Result<Option<Arc<State>>, Problem>,
}

/// Differs whenever a file has been replaced or has grown.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct FileStamp([u64; 4]);

impl FileStamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        Some(Self([file.ino(), file.len(), file.ctime() as u64, file.ctime_nsec() as u64]))
    }
}

/// One run at one moment: what its pages are drawn from.
pub(crate) struct View {
    pub project: Project,
    pub project_name: String,
    pub folder: RunFolder,
    pub state: Arc<State>,
    pub links: Links,
    pub is_past: bool,
    runner_is_alive: bool,
    pub branch: ap_view::BranchFacts,
    now: Timestamp,
    live: Live,
}

impl App {
    pub fn new(home: Home, root: String) -> Self {
        Self {
            home,
            root,
            submissions: Submissions::default(),
            listed: Mutex::default(),
            readings: Mutex::default(),
            comparisons: Comparisons::default(),
            branches: Branches::default(),
        }
    }

    /// Parses every project's state, which would otherwise hold up the first overview.
    pub fn read_ahead(&self) {
        for project in self.home.projects().unwrap_or_default() {
            self.read(&project.current());
        }
    }

    pub fn projects(&self) -> ap_store::Result<Vec<Project>> {
        let projects = self.home.projects()?;
        self.listed.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&projects);
        Ok(projects)
    }

    /// Its folder's name, after as many of the folders above as tell it from every other project.
    pub fn name_of(&self, project: &Project) -> String {
        let listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        let root = project.root();
        let mut endings = root.ancestors().skip(1).flat_map(|above| root.strip_prefix(above));
        let is_shared =
            |ending| listed.iter().any(|other| other.root().ends_with(ending) && other != project);
        endings.find(|&ending| !is_shared(ending)).unwrap_or(root).to_string_lossy().into()
    }

    pub fn project(&self, key: &str) -> Result<Project, Problem> {
        let found = self.projects()?.into_iter().find(|project| project.key() == key);
        found.ok_or_else(|| Problem::missing("project"))
    }

    /// The run with this id, or else the current one.
    pub fn view(&self, project: &Project, id: Option<&str>) -> Result<View, Problem> {
        let current = self.read(&project.current()).state;
        let is_current = |id: &&str| matches!(&current, Ok(Some(state)) if state.run.id == *id);
        let past = id.filter(|id| !is_current(id));
        let (folder, state) = match past.map(|id| project.past(id)) {
            None => (project.current(), current?),
            Some(Some(folder)) => (folder.clone(), self.read(&folder).state?),
            // A current state that cannot be read may be the very one that is asked for.
            Some(None) => return Err(current.err().unwrap_or_else(|| Problem::missing("run"))),
        };
        let state = state.ok_or_else(|| ap_store::Error::NoRun(project.root().into()))?;
        let RunView { runner_is_alive, now, .. } = project.view(&state.run);
        let branch = self.branches.facts(project, &state.run);
        Ok(View {
            project: project.clone(),
            project_name: self.name_of(project),
            links: Links::new(&self.root, &project.key(), &state.run.id),
            is_past: past.is_some(),
            live: if runner_is_alive { project.live() } else { Live::default() },
            folder,
            state,
            runner_is_alive,
            now,
            branch,
        })
    }

    pub fn read(&self, folder: &RunFolder) -> Reading {
        let path = folder.state_path();
        // Taken before the file is read, so that a change in between is seen the next time.
        let stamp = FileStamp::of(&path);
        let readings = || self.readings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = readings().get(&path).filter(|known| known.stamp == stamp) {
            return known.clone();
        }
        let state = folder.state().map(|state| state.map(Arc::new));
        let may_pass = matches!(state, Err(ap_store::Error::Io { .. }));
        let reading = Reading { stamp, state: state.map_err(Problem::from) };
        if !may_pass {
            readings().insert(path, reading.clone());
        }
        reading
    }
}

impl View {
    pub fn run(&self) -> &Run {
        &self.state.run
    }

    pub fn title(&self) -> &str {
        let title = self.run().title();
        &title[..title.floor_char_boundary(TITLE_BYTES)]
    }

    pub fn is_steerable(&self) -> bool {
        !self.is_past && !self.run().is_finished()
    }

    /// What is said of the run, here as on every other surface.
    pub fn model(&self) -> RunView<'_> {
        RunView {
            run: self.run(),
            runner_is_alive: self.runner_is_alive,
            now: self.now,
            branch: self.branch,
        }
    }

    /// The branch into which a merge would go. It is `None` if git cannot say.
    pub fn checked_out(&self) -> Option<String> {
        let head = self.project.repository().ok()?.head().ok()?;
        Some(head.branch.unwrap_or("HEAD".into()))
    }

    pub fn activity(&self, job: &Job) -> Option<&Activity> {
        self.live.jobs.get(&job.id)
    }
}
