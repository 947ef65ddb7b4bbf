//! Decides whether a call runs, is refused, or needs the user's approval.
//!
//! The first of these that has something to say decides: the sandbox's limits, deny rules, plan
//! mode, guarded files, ask rules, allow rules, and the mode's own default.

mod harmless;
mod rule;
mod settings;
mod shell;

use std::path::Path;
use std::str::FromStr;

use ap_process::real_path;

use self::rule::Rule;
pub use self::settings::WrittenRules;
pub(crate) use self::settings::{Rules, settings_files};
pub(crate) use self::shell::leaves_jobs_behind;
use self::shell::{Command, Script};
use crate::Places;
use crate::places::Located;
use crate::sandbox::Fence;

/// Files in these places are later run outside the sandbox, or tell an agent what it may do.
const GUARDED: [&str; 8] =
    [".agents", ".ap", ".claude", ".codex", ".gemini", ".git", ".mcp.json", ".opencode"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Asks before each change that no rule allows.
    Ask,
    /// Refuses edits until a plan is approved, and asks about a command that may change something.
    Plan,
    /// Never asks. A call that must always be approved by the user is refused.
    Auto,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Mode::Ask => "ask",
            Mode::Plan => "plan",
            Mode::Auto => "auto",
        }
    }
}

impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let modes = [Mode::Ask, Mode::Plan, Mode::Auto];
        modes.into_iter().find(|mode| mode.name() == name).ok_or("the modes are ask, plan and auto")
    }
}

/// What a call would do.
#[derive(Debug)]
pub(crate) enum Need<'a> {
    Read(Located),
    Write(Located),
    /// Relative paths in the command start at `folder`.
    Run {
        command: &'a str,
        folder: &'a Path,
    },
    /// Starts the skill or subagent of this name, whose own calls are checked in turn.
    Start(&'a str),
    /// Reaches an MCP server, which says whether the tool changes anything.
    Remote {
        changes: bool,
    },
    /// Adds to what the agent is told in every project.
    Teach,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Allow,
    Ask,
    /// The user is asked every time, for this reason, and cannot answer "always".
    Caution(String),
    /// Plan mode refuses this command for this reason, unless the user makes an exception.
    NotInPlanMode(String),
    Deny(String),
}

pub(crate) struct Permissions {
    places: Places,
    fence: Fence,
    mode: Mode,
    /// The mode that an approved plan returns to.
    working_mode: Mode,
    rules: Rules,
    /// What the user has allowed by answering "always".
    granted: Rules,
    /// These come from the skills that were loaded since the user's last prompt.
    pub passing_rules: Rules,
}

impl Permissions {
    pub fn new(places: Places, fence: Fence, mode: Mode, rules: Rules) -> Self {
        let working_mode = if mode == Mode::Plan { Mode::Ask } else { mode };
        Self {
            places,
            fence,
            mode,
            working_mode,
            rules,
            granted: Rules::default(),
            passing_rules: Rules::default(),
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        if mode != Mode::Plan {
            self.working_mode = mode;
        }
    }

    pub fn leave_plan_mode(&mut self) {
        self.mode = self.working_mode;
    }

    /// Keeps what the user chose in the conversation that this one follows.
    pub fn take_over_from(&mut self, earlier: &Self) {
        (self.mode, self.working_mode) = (earlier.mode, earlier.working_mode);
        self.granted = earlier.granted.clone();
    }

    /// Allows calls like this one from now on: every edit, this exact command, or this tool.
    pub fn always_allow(&mut self, tool: &str, need: &Need) {
        self.granted.allow.push(match need {
            Need::Run { command, .. } => Rule::for_command(command),
            _ => Rule::for_tool(tool),
        });
    }

    pub fn readable(&self) -> Readable {
        let bans = self.all(|rules| &rules.deny).chain(self.all(|rules| &rules.ask));
        let bans = bans.filter(|rule| rule.names("Read")).cloned().collect();
        Readable { fence: self.fence.clone(), bans }
    }

    pub fn decide(&self, tool: &str, need: &Need, only_reads: bool) -> Decision {
        let script = match need {
            Need::Run { command, .. } => Script::parse(command),
            _ => Script::default(),
        };
        let touches = |rule: &&Rule| self.touches(rule, tool, need, &script);
        if let Some(refusal) = self.past_the_fence(need) {
            return Decision::Deny(refusal);
        }
        if let Some(rule) = self.all(|rules| &rules.deny).find(touches) {
            return Decision::Deny(format!("the rule {rule} forbids it"));
        }
        let changes = match need {
            Need::Read(_) | Need::Start(_) => false,
            Need::Run { .. } => !script.only_reads(),
            Need::Remote { changes } => *changes,
            Need::Write(_) | Need::Teach => true,
        };
        if changes && (only_reads || self.mode == Mode::Plan) {
            let who = if only_reads { "this agent" } else { "plan mode" };
            let rule = format!("{who} allows only what is known to change nothing");
            return match (need, script.what_may_change()) {
                (Need::Run { .. }, part) if only_reads => {
                    Decision::Deny(format!("{rule}, and {part}"))
                }
                (Need::Run { .. }, part) => {
                    let guarded = self.guarded(need, &script).map(|why| format!("; {why}"));
                    Decision::NotInPlanMode(format!(
                        "{rule}, and {part}{}",
                        guarded.unwrap_or_default()
                    ))
                }
                _ => Decision::Deny(rule),
            };
        }

        let allowed = self.is_allowed(tool, need, &script);
        let caution = self
            .guarded(need, &script)
            .or_else(|| {
                Some(format!("the rule {} asks first", self.all(|r| &r.ask).find(touches)?))
            })
            .or_else(|| {
                let teaches = matches!(need, Need::Teach) && !allowed;
                teaches.then(|| "a saved skill is offered in every project".into())
            });
        match (caution, self.mode) {
            (Some(why), Mode::Auto) => Decision::Deny(format!("{why}, and auto mode cannot ask")),
            (Some(why), _) => Decision::Caution(why),
            (None, mode) if allowed || mode == Mode::Auto => Decision::Allow,
            (None, _) => Decision::Ask,
        }
    }

    fn all(&self, kind: fn(&Rules) -> &Vec<Rule>) -> impl Iterator<Item = &Rule> {
        kind(&self.rules).iter().chain(kind(&self.granted)).chain(kind(&self.passing_rules))
    }

    /// Finds the file that a word of a command would name.
    fn locate(&self, need: &Need, word: &str) -> Located {
        match need {
            Need::Run { folder, .. } => self.places.locate_from(folder, word),
            _ => self.places.locate(word),
        }
    }

    fn past_the_fence(&self, need: &Need) -> Option<String> {
        match need {
            Need::Read(file) | Need::Write(file) if !self.fence.may_read(&file.real) => Some(
                format!("{} is hidden from agents (see `sandbox.readable`)", file.real.display()),
            ),
            Need::Write(file) if !self.fence.may_write(&file.real) => Some(format!(
                "{} is outside what agents may write (see `sandbox.writable`)",
                file.real.display()
            )),
            _ => None,
        }
    }

    /// Whether a deny or ask rule matches any part of a call.
    fn touches(&self, rule: &Rule, tool: &str, need: &Need, script: &Script) -> bool {
        let covers = |kind: &str, file: &Located| file.either(|path| rule.covers_path(kind, path));
        let covers_word = |kind: &str, word: &String| {
            rule.is_about_paths() && covers(kind, &self.locate(need, word))
        };
        rule.covers_all_of(tool)
            || match need {
                Need::Read(file) => covers("Read", file),
                Need::Write(file) => {
                    covers("Edit", file) || (rule.is_about_paths() && covers("Read", file))
                }
                Need::Start(name) => rule.covers_text(tool, name),
                Need::Remote { .. } | Need::Teach => false,
                Need::Run { command: line, .. } => {
                    let mut spellings = script.commands.iter().flat_map(Command::spellings);
                    rule.covers_text("Bash", line.trim())
                        || spellings.any(|command| rule.covers_text("Bash", &command))
                        || script.arguments().any(|word| covers_word("Read", word))
                        || script.redirected_to.iter().any(|word| covers_word("Edit", word))
                }
            }
    }

    /// Whether a call is harmless, or allow rules cover every part of it.
    fn is_allowed(&self, tool: &str, need: &Need, script: &Script) -> bool {
        let any = |test: &dyn Fn(&Rule) -> bool| self.all(|rules| &rules.allow).any(test);
        let may_edit = |file: &Located| any(&|rule| rule.covers_path("Edit", &file.real));
        match need {
            Need::Read(_) | Need::Start(_) => true,
            Need::Write(file) => may_edit(file),
            Need::Remote { .. } | Need::Teach => any(&|rule| rule.covers_all_of(tool)),
            Need::Run { command: line, .. }
                if any(&|rule| rule.covers_all_of(tool) || rule.spells_out(line)) =>
            {
                true
            }
            Need::Run { .. } => {
                let has_secrets = !self.readable().bans.is_empty();
                let may_run = |command: &Command| {
                    (command.only_reads() && !(has_secrets && command.reads_unnamed()))
                        || any(&|rule| rule.covers_text("Bash", &command.words.join(" ")))
                };
                !script.unclear
                    && script.commands.iter().all(may_run)
                    && (script.redirected_to.is_empty() || !script.changes_folder())
                    && script.redirected_to.iter().all(|word| may_edit(&self.locate(need, word)))
            }
        }
    }

    /// The kernel cannot protect a folder inside a writable one, so commands are judged by name.
    fn guarded(&self, need: &Need, script: &Script) -> Option<String> {
        let files: Vec<Located> = match need {
            Need::Write(file) => vec![file.clone()],
            _ => script.may_write().map(|word| self.locate(need, word)).collect(),
        };
        let guarded_part = |path: &Path| {
            let parts = path.strip_prefix(&self.places.project).ok()?.iter();
            let mut parts = parts.map(|part| part.to_string_lossy().to_lowercase());
            parts.find(|part| GUARDED.contains(&part.as_str()))
        };
        let mut paths = files.iter().flat_map(|file| [&file.named, &file.real]);
        let name = paths.find_map(|path| guarded_part(path));
        let name = name.or_else(|| script.configures_git().then(|| ".git/config".into()))?;
        Some(format!("a change in {name} needs the user's approval each time"))
    }
}

/// Which files may be read with no question asked. Other threads can use it.
#[derive(Clone)]
pub(crate) struct Readable {
    fence: Fence,
    bans: Vec<Rule>,
}

impl Readable {
    /// `path` must hold no links.
    pub fn allows(&self, path: &Path) -> bool {
        self.fence.may_read(path) && !self.bans.iter().any(|rule| rule.covers_path("Read", path))
    }

    pub fn after_links(&self, path: &Path) -> bool {
        self.allows(&real_path(path))
    }
}
