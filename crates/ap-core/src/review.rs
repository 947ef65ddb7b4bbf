//! A Reviewer's or Auditor's verdict, and what makes one count.

use serde::{Deserialize, Serialize};

use crate::{CommandResult, Flag};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub verdict: Verdict,
    #[serde(default)]
    pub criteria: Vec<Evidence>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Ruling>,
}

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    /// Mend the attempt's files.
    Revise,
    /// Start again from the branch's tip.
    Redo,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// Counted from 1.
    pub criterion: usize,
    pub met: bool,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(default)]
    pub file: Option<String>,
    #[serde(default)]
    pub line: Option<u32>,
    pub problem: String,
    /// The Reviewer says that an earlier round found this and nothing was done about it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub repeated: bool,
    /// A command that fails as long as the fault is there.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub check: Option<String>,
    /// What that command did when `ap` ran it on the files that were judged.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub check_result: Option<CommandResult>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Blocking,
    Minor,
}

/// A ruling on one of the tamper guard's flags.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    /// Counted from 1.
    pub flag: usize,
    pub justified: bool,
    #[serde(default)]
    pub reason: String,
}

impl Review {
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Blocking)
    }

    pub fn minor(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Minor)
    }

    /// The checks of its blocking findings that `ap` has seen fail.
    pub(crate) fn confirmed_checks(&self) -> impl Iterator<Item = String> {
        self.blocking().filter_map(Finding::confirmed_check).map(Into::into)
    }

    /// Every reason that stands against the change, in words.
    pub fn objections(&self) -> Vec<String> {
        self.objections_naming(&[])
    }

    /// With each of these flags in its own words, as its number means nothing to a later reader.
    pub(crate) fn objections_naming(&self, raised: &[Flag]) -> Vec<String> {
        let findings = self.blocking().map(Finding::to_string);
        let unmet = self.criteria.iter().filter(|evidence| !evidence.met);
        let unmet = unmet.map(|e| format!("criterion {} is not met: {}", e.criterion, e.evidence));
        let flags = self.flags.iter().filter(|ruling| !ruling.justified);
        let flags = flags.map(|r| match r.flag.checked_sub(1).and_then(|at| raised.get(at)) {
            Some(flag) => format!("{flag} That is not justified: {}", r.reason),
            None => format!("flag {} is not justified: {}", r.flag, r.reason),
        });
        findings.chain(unmet).chain(flags).collect()
    }

    /// The review, or why it has to be asked for again. Only a pass has to cover every criterion
    /// and flag: a fault that has been found stands whatever else was skipped.
    pub(crate) fn validated(self, criteria: usize, flags: usize) -> Result<Self, String> {
        if !self.objections().is_empty() {
            return Ok(self);
        }
        let shown = |e: &Evidence| !e.met || !e.evidence.trim().is_empty();
        let judged = |n| self.criteria.iter().any(|e| e.criterion == n && shown(e));
        if let Some(skipped) = (1..=criteria).find(|&n| !judged(n)) {
            return Err(format!("the verdict gives no evidence on criterion {skipped}"));
        }
        if let Some(skipped) = (1..=flags).find(|&n| !self.flags.iter().any(|r| r.flag == n)) {
            return Err(format!("the verdict does not rule on flag {skipped}"));
        }
        Ok(self)
    }

    /// With the verdict that follows from what the review found.
    pub(crate) fn weighed(mut self) -> Self {
        if !self.objections().is_empty() {
            self.verdict = self.verdict.max(Verdict::Revise);
        } else if self.verdict == Verdict::Revise && !self.findings.is_empty() {
            // Minor findings never block.
            self.verdict = Verdict::Pass;
        }
        self
    }

    /// Joins the reviews of a diff's parts: whatever stands against one stands against the whole.
    pub(crate) fn join(mut self, part: Review) -> Review {
        self.verdict = self.verdict.max(part.verdict);
        self.criteria.extend(part.criteria);
        self.findings.extend(part.findings);
        self.flags.extend(part.flags);
        self
    }

    pub(crate) fn repeats(&self, earlier: &Review) -> bool {
        self.blocking().any(|now| now.repeated || earlier.blocking().any(|then| then.same_as(now)))
    }
}

impl Finding {
    /// A check that passes shows nothing, and one that lacks a tool could never pass.
    pub fn confirmed_check(&self) -> Option<&str> {
        let result = self.check_result.as_ref().filter(|it| !it.passed() && !it.tool_missing);
        result.map(|result| result.command.as_str())
    }

    /// Lines move between attempts, so they are not compared.
    fn same_as(&self, other: &Finding) -> bool {
        let letters = |finding: &Finding| -> String {
            finding.problem.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
        };
        self.file == other.file && letters(self) == letters(other)
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.file.as_deref().filter(|file| !file.is_empty()), self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: {}", self.problem),
            (Some(file), None) => write!(f, "{file}: {}", self.problem),
            (None, _) => f.write_str(&self.problem),
        }
    }
}
