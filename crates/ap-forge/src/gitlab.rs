//! GitLab, through `glab api`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::{self, Author, Checks, Comment, Discussion, FailedCheck, Host, Issue};
use crate::host::{NewRequest, Request};
use crate::program::{Program, encoded, has_status};

/// The lowest role that may push.
const DEVELOPER: u64 = 30;
/// GitLab itself nests child pipelines no deeper.
const PIPELINE_DEPTH: usize = 2;

struct GitLab {
    glab: Program,
    target: Project,
    /// The project that has the run's branch.
    source: u64,
}

#[derive(Deserialize)]
struct Project {
    id: u64,
    path_with_namespace: String,
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    description: Option<String>,
    sha: Option<String>,
    source_project_id: Option<u64>,
    head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    project_id: u64,
    status: String,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
    web_url: Option<String>,
    #[serde(default)]
    allow_failure: bool,
    downstream_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Thread {
    notes: Vec<Note>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Note {
    id: u64,
    author: Option<Author>,
    body: String,
    system: bool,
    internal: bool,
    resolvable: bool,
    resolved: Option<bool>,
    position: Value,
}

pub fn connect(glab: Program, source: Option<&str>) -> Result<Box<dyn Host>> {
    let target: Project = glab.get("projects/:fullpath")?;
    let source = match source.filter(|it| !it.eq_ignore_ascii_case(&target.path_with_namespace)) {
        Some(path) => glab.get::<Project>(&format!("projects/{}", encoded(path)))?.id,
        None => target.id,
    };
    Ok(Box::new(GitLab { glab, target, source }))
}

impl From<MergeRequest> for Request {
    fn from(MergeRequest { iid, web_url, description, sha, .. }: MergeRequest) -> Self {
        let (body, head) = (description.unwrap_or_default(), sha.unwrap_or_default());
        Self { number: iid, url: web_url, body, head }
    }
}

/// An internal note is left out, since the report would quote it where everyone can read it.
fn comments(notes: Vec<Note>) -> Vec<Comment> {
    let public = notes.into_iter().filter(|note| !note.system && !note.internal);
    public.map(|note| Comment { author: note.author, body: note.body }).collect()
}

impl GitLab {
    fn path(&self, rest: &str) -> String {
        format!("projects/{}/{rest}", self.target.id)
    }

    fn request_path(&self, request: &Request) -> String {
        self.path(&format!("merge_requests/{}", request.number))
    }

    fn failed_jobs(&self, pipeline: &Pipeline, depth: usize) -> Result<Vec<FailedCheck>> {
        let project = format!("projects/{}", pipeline.project_id);
        let failed = |kind: &str| -> Result<Vec<Job>> {
            let path = format!("{project}/pipelines/{}/{kind}?scope=failed", pipeline.id);
            Ok(self.glab.list::<Job>(&path)?.into_iter().filter(|job| !job.allow_failure).collect())
        };
        let mut found = Vec::new();
        for Job { id, name, web_url, .. } in failed("jobs")? {
            let log = self.glab.text(&format!("{project}/jobs/{id}/trace"), &[]);
            found.push(FailedCheck { name, url: web_url, log });
        }
        for Job { name, web_url, downstream_pipeline, .. } in failed("bridges")? {
            // Another project's logs may be for fewer readers than this request has.
            let is_own = |child: &Pipeline| child.project_id == pipeline.project_id && depth > 0;
            match downstream_pipeline.filter(is_own) {
                Some(child) => found.extend(self.failed_jobs(&child, depth - 1)?),
                None => found.push(FailedCheck { name, url: web_url, log: Ok(String::new()) }),
            }
        }
        Ok(found)
    }
}

impl Host for GitLab {
    fn is_fork(&self) -> bool {
        self.source != self.target.id
    }

    fn body_limit(&self) -> usize {
        1_000_000
    }

    fn open_request(&self, branch: &str) -> Result<Option<Request>> {
        let query = format!("merge_requests?state=opened&source_branch={}", encoded(branch));
        let open: Vec<MergeRequest> = self.glab.list(&self.path(&query))?;
        // Other people's forks may have a branch of the same name.
        Ok(open.into_iter().find(|it| it.source_project_id == Some(self.source)).map(Request::from))
    }

    fn create(&self, request: &NewRequest) -> Result<Request> {
        let fields = json!({
            "source_branch": request.branch,
            "target_project_id": self.target.id,
            "target_branch": request.base.or(self.target.default_branch.as_deref()),
            "title": format!("{}{}", if request.draft { "Draft: " } else { "" }, request.title),
            "description": request.body,
        });
        let path = format!("projects/{}/merge_requests", self.source);
        Ok(self.glab.send::<MergeRequest>("POST", &path, &fields)?.into())
    }

    fn set_body(&self, request: &Request, body: &str) -> Result<()> {
        let fields = json!({"description": body});
        self.glab.send::<Value>("PUT", &self.request_path(request), &fields).map(drop)
    }

    fn issue(&self, number: u64) -> Result<(Issue, Vec<Comment>)> {
        let path = self.path(&format!("issues/{number}"));
        let issue: Value = self.glab.get(&path)?;
        let [title, body, url] = ["title", "description", "web_url"]
            .map(|key| issue[key].as_str().unwrap_or_default().into());
        let notes = self.glab.list(&format!("{path}/notes?sort=asc"))?;
        Ok((Issue { title, body, url }, comments(notes)))
    }

    fn discussions(&self, request: &Request) -> Result<Vec<Discussion>> {
        let path = format!("{}/discussions", self.request_path(request));
        let unresolved = |Thread { notes }| {
            let first = notes.first().filter(|first| first.resolved != Some(true))?;
            let position = &first.position;
            let line = position["new_line"].as_u64().or(position["old_line"].as_u64());
            Some(Discussion {
                url: format!("{}#note_{}", request.url, first.id),
                place: position["new_path"].as_str().map(|path| host::place(path, line)),
                is_resolvable: first.resolvable,
                comments: comments(notes),
            })
        };
        Ok(self.glab.list(&path)?.into_iter().filter_map(unresolved).collect())
    }

    fn checks(&self, request: &Request) -> Result<Checks> {
        let request: MergeRequest = self.glab.get(&self.request_path(request))?;
        let Some(pipeline) = request.head_pipeline else { return Ok(Checks::default()) };
        let ended = ["success", "failed", "canceled", "skipped", "manual"];
        Ok(Checks {
            failed: self.failed_jobs(&pipeline, PIPELINE_DEPTH)?,
            are_running: !ended.contains(&pipeline.status.as_str()),
        })
    }

    fn can_write(&self, author: &Author) -> Result<Option<bool>> {
        match self.glab.get::<Value>(&self.path(&format!("members/all/{}", author.id))) {
            Ok(member) => Ok(Some(
                member["access_level"].as_u64() >= Some(DEVELOPER) && member["state"] == "active",
            )),
            Err(error) if has_status(&error, 404) => Ok(Some(false)),
            Err(error) if has_status(&error, 403) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
