//! GitHub, through `gh api`.

use std::collections::HashSet;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::{self, Author, Checks, Comment, Discussion, FailedCheck, Host, Issue};
use crate::host::{NewRequest, Request};
use crate::program::{Program, encoded, has_status};

/// Only GraphQL tells which threads are resolved.
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { url } } } } } } }";

struct GitHub {
    gh: Program,
    /// `owner/name` of the repository that receives requests.
    target: String,
    default_branch: String,
    fork: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
    owner: Value,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    body: Option<String>,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
    repo: Option<Repository>,
}

/// A comment on an issue or a line, or a review.
#[derive(Deserialize)]
struct Post {
    id: u64,
    html_url: String,
    user: Option<Author>,
    body: Option<String>,
    in_reply_to_id: Option<u64>,
    path: Option<String>,
    line: Option<u64>,
    original_line: Option<u64>,
    state: Option<String>,
}

pub fn connect(mut gh: Program, source: Option<&str>) -> Result<Box<dyn Host>> {
    let view: Value = gh.command(&["repo", "view", "--json=nameWithOwner,url,defaultBranchRef"])?;
    gh.hostname = host::host_and_path(text(&view["url"])).map(|(host, _)| host.into());
    let target = text(&view["nameWithOwner"]).to_owned();
    // A remote may still have the name from before the repository was renamed.
    let other = source.filter(|source| !source.eq_ignore_ascii_case(&target));
    let other = other.map(|source| gh.get::<Repository>(&format!("repos/{source}"))).transpose()?;
    let fork = other.filter(|other| other.full_name != target);
    let default_branch = text(&view["defaultBranchRef"]["name"]).into();
    Ok(Box::new(GitHub { gh, target, default_branch, fork }))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items<'a>(pages: &'a [Value], pointer: &'a str) -> impl Iterator<Item = &'a Value> {
    pages.iter().filter_map(move |page| page.pointer(pointer)?.as_array()).flatten()
}

impl From<Pull> for Request {
    fn from(Pull { number, html_url, body, head }: Pull) -> Self {
        Self { number, url: html_url, body: body.unwrap_or_default(), head: head.sha }
    }
}

impl Post {
    fn comment(&self) -> Comment {
        Comment { author: self.user.clone(), body: self.body.clone().unwrap_or_default() }
    }

    fn discussion(&self) -> Discussion {
        Discussion {
            url: self.html_url.clone(),
            place: self.path.as_ref().map(|it| host::place(it, self.line.or(self.original_line))),
            is_resolvable: self.path.is_some(),
            comments: vec![self.comment()],
        }
    }

    fn has_state(&self, states: &[&str]) -> bool {
        self.state.as_deref().is_some_and(|state| states.contains(&state))
    }
}

impl GitHub {
    fn path(&self, rest: &str) -> String {
        format!("repos/{}/{rest}", self.target)
    }

    fn source(&self) -> &str {
        self.fork.as_ref().map_or(&self.target, |fork| &fork.full_name)
    }

    fn head(&self, branch: &str) -> String {
        format!("{}:{branch}", self.source().split('/').next().unwrap_or_default())
    }

    fn unresolved_threads(&self, number: u64) -> Result<Vec<Discussion>> {
        let (owner, name) = self.target.split_once('/').unwrap_or_default();
        let flags = [
            &format!("--raw-field=query={THREADS}"),
            &format!("--raw-field=owner={owner}"),
            &format!("--raw-field=name={name}"),
            &format!("--field=number={number}"),
        ];
        let pages: Vec<Value> = self.gh.pages("graphql", &flags.map(String::as_str))?;
        let open: HashSet<&str> = items(&pages, "/data/repository/pullRequest/reviewThreads/nodes")
            .filter(|thread| thread["isResolved"] == false)
            .map(|thread| text(&thread["comments"]["nodes"][0]["url"]))
            .collect();
        let posts: Vec<Post> = self.gh.list(&self.path(&format!("pulls/{number}/comments")))?;
        let thread = |first: &Post| {
            let replies = posts.iter().filter(|post| post.in_reply_to_id == Some(first.id));
            let mut discussion = first.discussion();
            discussion.comments.extend(replies.map(Post::comment));
            discussion
        };
        Ok(posts.iter().filter(|post| open.contains(&*post.html_url)).map(thread).collect())
    }

    /// An approval settles what its author's earlier reviews asked for.
    fn standing_reviews(&self, number: u64) -> Result<Vec<Post>> {
        let mut standing: Vec<Post> = Vec::new();
        for review in self.gh.list::<Post>(&self.path(&format!("pulls/{number}/reviews")))? {
            if review.has_state(&["APPROVED"]) {
                standing.retain(|earlier| earlier.user != review.user);
            } else if review.has_state(&["CHANGES_REQUESTED", "COMMENTED"]) {
                standing.push(review);
            }
        }
        Ok(standing)
    }

    fn log(&self, check: &Value) -> Result<String> {
        if check["app"]["slug"] != "github-actions" {
            return Ok(["title", "summary", "text"]
                .map(|key| text(&check["output"][key]))
                .join("\n"));
        }
        let path = self.path(&format!("actions/jobs/{}/logs", check["id"]));
        // A log has colours, which a newer `gh` prints only with a flag that an older one lacks.
        let log = self.gh.text(&path, &["--allow-escape-sequences"]).or_else(|error| {
            if error.to_string().contains("unknown flag") {
                self.gh.text(&path, &[])
            } else {
                Err(error)
            }
        })?;
        // Each line begins with the time, and what follows the last error is only tidying up.
        let lines: Vec<&str> = log.lines().map(without_time).collect();
        let last = lines.iter().rposition(|line| line.starts_with("##[error]"));
        Ok(lines[..last.map_or(lines.len(), |last| last + 1)].join("\n"))
    }
}

fn without_time(line: &str) -> &str {
    let is_time = |word: &str| word.ends_with('Z') && word.contains('T') && word.contains(':');
    line.split_once(' ').filter(|(first, _)| is_time(first)).map_or(line, |(_, rest)| rest)
}

impl Host for GitHub {
    fn is_fork(&self) -> bool {
        self.fork.is_some()
    }

    fn body_limit(&self) -> usize {
        65_000
    }

    fn open_request(&self, branch: &str) -> Result<Option<Request>> {
        let path = self.path(&format!("pulls?state=open&head={}", encoded(&self.head(branch))));
        // An organisation may have several forks, each with a branch of this name.
        let is_ours = |pull: &Pull| pull.head.repo.iter().any(|it| it.full_name == self.source());
        Ok(self.gh.list::<Pull>(&path)?.into_iter().find(is_ours).map(Request::from))
    }

    /// `gh pr create` cannot name a branch in an organisation's fork.
    fn create(&self, request: &NewRequest) -> Result<Request> {
        let NewRequest { branch, base, title, body, draft } = *request;
        let base = base.unwrap_or(&self.default_branch);
        let mut fields = json!({
            "head": self.head(branch), "base": base, "title": title, "body": body, "draft": draft,
        });
        if let Some(fork) = &self.fork {
            fields["head_repo"] = json!(fork.full_name);
            // An organisation cannot grant this, and asking for it is an error.
            fields["maintainer_can_modify"] = json!(fork.owner["type"] == "User");
        }
        Ok(self.gh.send::<Pull>("POST", &self.path("pulls"), &fields)?.into())
    }

    fn set_body(&self, request: &Request, body: &str) -> Result<()> {
        let path = self.path(&format!("pulls/{}", request.number));
        self.gh.send::<Value>("PATCH", &path, &json!({"body": body})).map(drop)
    }

    fn issue(&self, number: u64) -> Result<(Issue, Vec<Comment>)> {
        let path = self.path(&format!("issues/{number}"));
        let issue: Value = self.gh.get(&path)?;
        if issue["pull_request"].is_object() {
            bail!("{number} is the number of a pull request");
        }
        let [title, body, url] = ["title", "body", "html_url"].map(|key| text(&issue[key]).into());
        let posts: Vec<Post> = self.gh.list(&format!("{path}/comments"))?;
        Ok((Issue { title, body, url }, posts.iter().map(Post::comment).collect()))
    }

    fn discussions(&self, request: &Request) -> Result<Vec<Discussion>> {
        let mut general = self.standing_reviews(request.number)?;
        general.extend(self.gh.list(&self.path(&format!("issues/{}/comments", request.number)))?);
        let mut discussions = self.unresolved_threads(request.number)?;
        discussions.extend(general.iter().map(Post::discussion));
        Ok(discussions)
    }

    fn checks(&self, request: &Request) -> Result<Checks> {
        let pages = |kind: &str| -> Result<Vec<Value>> {
            self.gh.pages(&self.path(&format!("commits/{}/{kind}?per_page=100", request.head)), &[])
        };
        let url = |value: &Value| value.as_str().map(String::from);
        let mut checks = Checks::default();
        for check in items(&pages("check-runs")?, "/check_runs") {
            checks.are_running |= check["status"] != "completed";
            if ["failure", "timed_out"].contains(&text(&check["conclusion"])) {
                let (name, url) = (text(&check["name"]).into(), url(&check["html_url"]));
                checks.failed.push(FailedCheck { name, url, log: self.log(check) });
            }
        }
        // Other CI services report a status, and keep the log to themselves.
        for status in items(&pages("status")?, "/statuses") {
            checks.are_running |= status["state"] == "pending";
            if ["failure", "error"].contains(&text(&status["state"])) {
                checks.failed.push(FailedCheck {
                    name: text(&status["context"]).into(),
                    url: url(&status["target_url"]),
                    log: Ok(text(&status["description"]).into()),
                });
            }
        }
        Ok(checks)
    }

    /// A comment's `author_association` would not do: a member or a collaborator may only read.
    fn can_write(&self, author: &Author) -> Result<Option<bool>> {
        let path = self.path(&format!("collaborators/{}/permission", encoded(&author.login)));
        match self.gh.get::<Value>(&path) {
            Ok(answer) => {
                Ok(Some(["admin", "maintain", "write"].contains(&text(&answer["permission"]))))
            }
            Err(error) if has_status(&error, 404) => Ok(Some(false)),
            Err(error) if has_status(&error, 403) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
