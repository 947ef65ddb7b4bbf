//! What each role is told. The words are the Markdown templates in `text/`.
//!
//! A prompt has a standing part, which is the same for every task of a run so that providers can
//! cache it, and then the request for one job.

mod facts;
mod schemas;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use ap_core::{Role, Run};
use ap_git::Workspace;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;

pub(crate) use facts::{architect, auditor, command_finder, implementer, reviewer, surveyor};

use ap_files::user_file;
use ap_store::notes::{self, Notes, Piece};
use ap_store::{Error, Result};

const ARCHITECTURE_BYTES: usize = 16 << 10;
const INSTRUCTIONS_BYTES: usize = 16 << 10;
const ROLE_PROMPT_BYTES: usize = 8 << 10;
const DOCUMENTS_BYTES: usize = 32 << 10;
const LISTING_BYTES: usize = 8 << 10;

pub(crate) struct Prompt {
    pub(crate) role: Role,
    pub(crate) standing: String,
    pub(crate) request: String,
    /// The shape of the answer. `None` for a role that answers in prose.
    pub(crate) schema: Option<&'static serde_json::Value>,
}

/// The facts for one prompt. Those from the run are taken first, and the job adds the rest.
#[derive(Clone)]
pub(crate) struct Briefing {
    role: Role,
    /// The name of its standing template. That of the request ends in `-request`.
    template: &'static str,
    documents: Vec<String>,
    facts: BTreeMap<&'static str, Value>,
}

impl Briefing {
    fn new(role: Role, run: &Run) -> Self {
        let template = role.name();
        Self { role, template, documents: run.brief.documents.clone(), facts: BTreeMap::new() }
            .with("role", role)
            .with("goal", &run.goal)
            .with(
                "assumptions",
                Vec::from_iter(run.brief.questions.iter().map(ap_view::assumption_text)),
            )
            .with("attachments", attachment_paths(run))
            .with("users_changes", run.inputs.changes.is_some())
            .with("constraints", &run.brief.constraints)
            .with("gates", &run.brief.gates)
            .with(
                "run_notes",
                Vec::from_iter(
                    run.amendments
                        .iter()
                        .map(ap_view::amendment_text)
                        .chain(run.notes.iter().cloned()),
                ),
            )
    }

    pub(crate) fn with(mut self, name: &'static str, fact: impl Serialize) -> Self {
        self.facts.insert(name, Value::from_serialize(fact));
        self
    }

    /// The project's instructions are those in `workspace`, unless the job has given others.
    pub(crate) fn render(mut self, notes: &Notes, workspace: &Workspace) -> Result<Prompt> {
        let (role, template) = (self.role, self.template);
        self.facts
            .entry("instructions")
            .or_insert_with(|| instructions(workspace, &|_| true).into());
        let documents = documents(&self.documents);
        let facts = self
            .with("architecture", notes.architecture(ARCHITECTURE_BYTES)?)
            .with("role_prompt", notes.role_prompt(role, ROLE_PROMPT_BYTES)?)
            .with("documents", documents)
            .with("template", template)
            .facts;
        let fill = |name: &str| {
            let text = TEMPLATES.get_template(name).and_then(|template| template.render(&facts));
            text.map(|text| text.trim().to_owned())
                .map_err(|error| Error::Prompt(error.to_string()))
        };
        Ok(Prompt {
            role,
            schema: match template {
                "commands" => Some(schemas::commands_schema()),
                _ if facts.get("plans_revision").is_some_and(Value::is_true) => {
                    Some(schemas::revision())
                }
                _ => schemas::schema(role),
            },
            standing: fill("standing")?,
            request: fill(&format!("{template}-request"))?,
        })
    }
}

pub(crate) fn instructions(workspace: &Workspace, trusted: &dyn Fn(&Path) -> bool) -> String {
    notes::instructions(workspace.files(), &workspace.project_dir(), INSTRUCTIONS_BYTES, trusted)
}

fn attachment_paths(run: &Run) -> Vec<String> {
    let path = |file: &ap_core::Attachment| format!("{}/{}", ap_git::ATTACHMENTS, file.name);
    run.inputs.attachments.iter().map(path).collect()
}

/// Compiled on first use. A fact that a template names and a briefing lacks is an error.
static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    macro_rules! texts {
        ($($name:literal)*) => { [$(($name, include_str!(concat!("text/", $name, ".md")))),*] };
    }
    const TEXTS: &[(&str, &str)] = &texts!(
        "standing" "task" "diff" "verdict"
        "surveyor" "surveyor-request" "architect" "architect-request"
        "implementer" "implementer-request" "reviewer" "reviewer-request"
        "auditor" "auditor-request"
        "commands" "commands-request" "command-guide"
    );
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.add_filter("fenced", ap_files::text::fenced);
    templates
        .set_loader(|name| Ok(TEXTS.iter().find(|text| text.0 == name).map(|text| text.1.into())));
    templates
});

/// The documents that came with an imported plan. One that has since gone is passed over.
fn documents(paths: &[String]) -> String {
    let read = |path: &String| {
        let text = user_file::read(Path::new(path), ap_core::limits::PLAN_BYTES).ok()??;
        let name = Path::new(path).file_name()?.to_string_lossy();
        Some(Piece { text: format!("From {name}:\n\n{text}"), source: path.clone() })
    };
    notes::fit(&paths.iter().filter_map(read).collect::<Vec<_>>(), DOCUMENTS_BYTES)
}

/// Paths, one a line. If not all fit, those nearest the top do.
pub(crate) fn listing<'a>(paths: impl Iterator<Item = &'a str>) -> String {
    let mut paths: Vec<&str> = paths.collect();
    paths.sort_by_cached_key(|path| path.matches('/').count());
    let mut bytes = 0;
    let fitting = paths.iter().take_while(|path| {
        bytes += path.len() + 1;
        bytes <= LISTING_BYTES
    });
    let left_out = paths.split_off(fitting.count()).len();
    paths.sort_unstable();
    let more = if left_out > 0 { format!("\n[and {left_out} more]") } else { String::new() };
    paths.join("\n") + &more
}
