//! The report as Markdown. What comes before the tasks stays short however many there are.

use std::time::Duration;

use ap_core::{ChangedFile, TaskStatus};
use ap_files::text::{one_line, shortened};

use super::escape::{code, row, text};
use super::{Check, Criterion, Proof, Remark, Report, Spent, TaskReport};
use crate::words::{self, counted};

const MOST_REMARKS: usize = 16;
const MOST_NAMED_TASKS: usize = 6;
const MOST_FILES: usize = 20;
const TITLE_BYTES: usize = 160;
const REMARK_BYTES: usize = 400;
const PROSE_BYTES: usize = 1_000;

impl Report {
    pub fn markdown(&self) -> String {
        let task_sections = self.tasks.iter().map(task_section);
        let sections = [
            self.opening(),
            section("Look here first", remarks(&self.look_first)),
            section("Assumed", self.assumptions()),
            section("Not checked", remarks(&self.not_checked)),
            section("Commands that the Architect changed", self.changed_commands()),
            section("Final verification and audit", self.ending()),
            section("Cost", self.cost()),
            section("Tasks", self.task_table()),
            section("Follow-ups", self.follow_ups()),
            section("Evidence", paragraphs(task_sections)),
        ];
        paragraphs(sections)
    }

    /// At most `bytes`, which must leave room for the closing notice that it was cut.
    pub fn markdown_within(&self, bytes: usize) -> String {
        let whole = self.markdown();
        if whole.len() <= bytes {
            return whole;
        }
        let notice = format!(
            "\n**This report is cut to fit here.** The whole is printed by {}.\n",
            code(&format!("ap report --run {}", self.run))
        );
        // Only between lines, since half a code span would bring its text to life.
        let fits = &whole[..whole.floor_char_boundary(bytes.saturating_sub(notice.len()))];
        format!("{}{notice}", &fits[..fits.rfind('\n').map_or(0, |end| end + 1)])
    }

    fn opening(&self) -> String {
        let mut facts = List::default();
        facts.add("Goal", prose(&self.goal));
        facts.add(
            "Amended by you",
            joined(self.amendments.iter().map(|it| prose(it)), MOST_NAMED_TASKS),
        );
        if let Some(branch) = &self.branch {
            let commits = self.tasks.iter().filter(|task| task.commit.is_some()).count();
            let (commits, base) = (counted(commits, "task commit"), short_id(&self.base));
            facts.add("Branch", format!("{}, {commits} on top of {base}", code(branch)));
        }
        let (started, worked) = (words::utc(self.created_at), time(self.worked_seconds));
        facts.add("Run", format!("{}, started {started}, worked for {worked}", code(&self.run)));
        facts.add("Cost", self.spending.total.cost());
        format!("# {}\n\n**{}**\n\n{}", text(&self.name), text(&self.outcome), facts.0)
    }

    fn assumptions(&self) -> String {
        let mut list = List::default();
        self.assumed.iter().for_each(|it| list.item(&prose(&crate::assumption_text(it))));
        list.0
    }

    fn changed_commands(&self) -> String {
        let mut list = List::default();
        self.command_changes.iter().for_each(|change| list.item(&prose(change)));
        if !self.command_changes.is_empty() {
            list.item("To share them with your team, run `ap plan commands > ap-commands.toml` and commit that file");
        }
        list.0
    }

    fn ending(&self) -> String {
        let mut list = List::default();
        self.verification.iter().flatten().for_each(|result| list.item(&check(result)));
        for (audit, round) in self.audits.iter().zip(1..) {
            let label =
                if self.audits.len() > 1 { format!("Audit {round}") } else { "Audit".into() };
            list.add(&label, if audit.passed { "the goal is met" } else { "the goal is not met" });
            audit.missing.iter().for_each(|missing| list.nested(&prose(missing)));
        }
        let left = self.audit_evidence.iter().map(|path| code(&format!("logs/{path}")));
        list.add("The Auditor's evidence", joined(left, MOST_FILES));
        list.0
    }

    fn cost(&self) -> String {
        let (total, spending) = (&self.spending.total, &self.spending);
        if total.agent_jobs == 0 {
            return String::new();
        }
        let line = |label: String, spent: &Spent| {
            [vec![label, spent.agent_jobs.to_string()], spent_cells(spent)].concat()
        };
        let roles = spending.by_role.iter().map(|(role, spent)| line(role.name().into(), spent));
        let models = spending.by_model.iter().map(|(model, spent)| line(text(model), spent));
        let all = line("total, with gates".into(), total);
        let unknown = total.unknown_cost_remark().map(|remark| remark + "\n").unwrap_or_default();
        paragraphs([
            table(&["Role", "Agent jobs", "Time", "Tokens", "Cost"], roles.chain([all])),
            table(&["Model", "Agent jobs", "Time", "Tokens", "Cost"], models),
            unknown,
        ])
    }

    fn task_table(&self) -> String {
        let line = |task: &TaskReport| {
            let cells =
                vec![task_name(task), task.outcome.label().into(), task.attempts.to_string()];
            [cells, spent_cells(&task.spent)].concat()
        };
        let head = ["Task", "Result", "Attempts", "Time", "Tokens", "Cost"];
        table(&head, self.tasks.iter().map(line))
    }

    fn follow_ups(&self) -> String {
        let mut list = List::default();
        for task in self.tasks.iter().filter(|task| task.status == TaskStatus::Completed) {
            let id = code(&task.id);
            list.add_each(&format!("{id}, the Implementer's concern"), &task.concerns);
            list.add_each(&format!("{id}, minor finding"), &task.minor_findings);
        }
        if let Some(audit) = self.audits.last() {
            list.add_each("The Auditor's minor finding", &audit.minor_findings);
        }
        list.0
    }
}

fn task_section(task: &TaskReport) -> String {
    let mut list = List::default();
    let commit = task.commit.as_ref().map(|commit| format!(", in commit {}", short_id(commit)));
    let agent = task.agent.as_ref().map(|agent| format!(", written by {}", code(agent)));
    let how = [commit, agent].into_iter().flatten().collect::<String>();
    list.add("Result", format!("{}{how}", task.outcome.label()));
    list.add("The Implementer says", prose(&task.summary));
    let files_label = if task.commit.is_some() { "Files" } else { "Files, not on the branch" };
    list.add(files_label, joined(task.files.iter().map(file), MOST_FILES));
    list.add("Gates and checks", task.checks.iter().map(check).collect::<Vec<_>>().join("; "));
    task.criteria.iter().for_each(|one| criterion(&mut list, one));
    for flag in &task.flags {
        list.add("Flagged", format!("{} ({})", prose(&flag.problem), flag.ruling.describe()));
        list.nested(&prose(&flag.reason));
    }
    list.add(
        "New tests on the old code",
        task.tests_on_old_code.as_ref().map(proof).unwrap_or_default(),
    );
    let inline = task.inline_tests.iter().map(|path| code(path));
    list.add("Tests beside the code, not tried on the old code", joined(inline, MOST_FILES));
    list.add_each("Decision", &task.decisions);
    list.add_each("Your note", &task.notes);
    list.add_each("Sent back", &task.rejections);
    if task.status != TaskStatus::Completed {
        list.add_each("The Implementer's concern", &task.concerns);
    }
    format!("### {}\n\n{}", task_name(task), list.0)
}

fn criterion(list: &mut List, criterion: &Criterion) {
    let label = match criterion.met {
        Some(true) => "Met",
        Some(false) => "**Not met**",
        None => "Not judged",
    };
    list.add(label, prose(&criterion.text));
    list.nested(&prose(&criterion.evidence));
}

fn proof(proof: &Proof) -> String {
    match proof {
        Proof::Failed { command } => format!("{} failed, as it should", code(command)),
        Proof::Passed => "**passed**, so they do not show that the change was needed".into(),
        Proof::NotShown { reason } => format!("not shown to fail; {}", prose(reason)),
    }
}

fn check(check: &Check) -> String {
    let command = code(&shortened(&check.command, REMARK_BYTES));
    match &check.failure {
        None => format!("{command} passed"),
        Some(_) if check.excused => format!("{command} failed, as it did before"),
        Some(failure) => format!("{command} **failed** ({})", prose(failure)),
    }
}

fn remarks(remarks: &[Remark]) -> String {
    let mut list = List::default();
    for remark in remarks.iter().take(MOST_REMARKS) {
        let said = text(&shortened(&one_line(&remark.text), REMARK_BYTES));
        let tasks = joined(remark.tasks.iter().map(|id| code(id)), MOST_NAMED_TASKS);
        list.item(&if tasks.is_empty() { said } else { format!("{tasks}: {said}") });
    }
    if remarks.len() > MOST_REMARKS {
        list.item(&format!("And {} more, in `ap report --json`", remarks.len() - MOST_REMARKS));
    }
    list.0
}

fn task_name(task: &TaskReport) -> String {
    format!("{} {}", code(&task.id), text(&shortened(&task.title, TITLE_BYTES)))
}

fn file(file: &ChangedFile) -> String {
    format!("{} (+{} -{})", code(&file.path), file.added, file.removed)
}

fn spent_cells(spent: &Spent) -> Vec<String> {
    vec![spent.time(), spent.tokens(), spent.cost()]
}

fn time(seconds: u64) -> String {
    words::duration(Duration::from_secs(seconds))
}

fn short_id(commit: &str) -> String {
    code(words::short_id(commit))
}

fn prose(words: &str) -> String {
    text(&shortened(&one_line(words), PROSE_BYTES))
}

fn joined(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = items.take(most).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// Here and below, what has nothing to say is left out.
fn section(heading: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("## {heading}\n\n{body}") }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let body: String = rows.map(|cells| row(&cells)).collect();
    if body.is_empty() {
        return body;
    }
    format!("| {} |\n|{}\n{body}", head.join(" | "), "---|".repeat(head.len()))
}

#[derive(Default)]
struct List(String);

impl List {
    fn item(&mut self, markdown: &str) {
        self.0 += &format!("- {markdown}\n");
    }

    fn nested(&mut self, markdown: &str) {
        if !markdown.is_empty() {
            self.0 += &format!("  - {markdown}\n");
        }
    }

    fn add(&mut self, label: &str, markdown: impl AsRef<str>) {
        if !markdown.as_ref().is_empty() {
            self.item(&format!("{label}: {}", markdown.as_ref()));
        }
    }

    fn add_each(&mut self, label: &str, texts: &[String]) {
        texts.iter().for_each(|words| self.add(label, prose(words)));
    }
}
