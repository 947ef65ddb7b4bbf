//! What the judges said of a change, each remark with the place in the code that it is about.

use std::collections::BTreeMap;

use ap_core::{Attempt, Evidence, Finding, Run, Severity, Task, TaskId};

use crate::Tone;
use crate::outcome::telling_attempt;

#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Annotation {
    pub tone: Tone,
    /// Who says what sort of thing, such as `Reviewer: minor finding`.
    pub label: String,
    pub task: Option<TaskId>,
    /// The criterion that `text` is the evidence for.
    pub criterion: Option<String>,
    pub text: String,
    /// The commit or tree that was judged, whose lines `place` counts.
    pub judged: String,
    /// `None` unless it names a file of the change.
    pub place: Option<Place>,
    /// What the Auditor left to show it, as paths under `logs/`.
    pub attachments: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Place {
    pub path: String,
    pub line: Option<u32>,
}

/// The verdicts on what has landed. `paths` are the files of the change that is shown.
pub fn of_run(run: &Run, paths: &[&str]) -> Vec<Annotation> {
    let landed = run.tasks.iter().filter(|task| task.commit.is_some());
    let reviews = landed.flat_map(|task| of_task(task, paths));
    of_audit(run, paths).into_iter().chain(reviews).collect()
}

pub fn of_task(task: &Task, paths: &[&str]) -> Vec<Annotation> {
    telling_attempt(task).map(|attempt| of_attempt(task, attempt, paths)).unwrap_or_default()
}

pub fn of_attempt(task: &Task, attempt: &Attempt, paths: &[&str]) -> Vec<Annotation> {
    let Some((review, snapshot)) = attempt.review.as_ref().zip(attempt.snapshot.as_ref()) else {
        return Vec::new();
    };
    let judge = Judge { name: "Reviewer", task: Some(task), judged: &snapshot.commit, paths };
    let findings = review.findings.iter().map(|finding| judge.finding(finding));
    let evidence = review.criteria.iter().map(|it| judge.evidence(it, task.criteria_of(attempt)));
    findings.chain(evidence).collect()
}

/// The findings against an attempt, to be shown beside those of another.
pub fn of_other_attempt(task: &Task, attempt: &Attempt, paths: &[&str]) -> Vec<Annotation> {
    let faults = of_attempt(task, attempt, paths).into_iter().filter(|it| it.tone != Tone::Good);
    let label = |it: &Annotation| format!("{}, in attempt {}", it.label, attempt.number);
    faults.map(|it| Annotation { label: label(&it), ..it }).collect()
}

fn of_audit(run: &Run, paths: &[&str]) -> Vec<Annotation> {
    let judged = run.ending.audited_tree.as_ref().unwrap_or(&run.tip);
    let judge = Judge { name: "Auditor", task: None, judged, paths };
    let findings = run.ending.audits.last().into_iter().flat_map(|audit| &audit.findings);
    let mut all: Vec<_> = findings.map(|finding| judge.finding(finding)).collect();
    // A later audit's file outdates an earlier one of the same name.
    let named =
        run.ending.evidence.iter().map(|kept| (kept.rsplit('/').next().unwrap_or(kept), kept));
    for (name, kept) in named.collect::<BTreeMap<_, _>>() {
        match all.iter_mut().find(|finding| mentions(&finding.text, name)) {
            Some(finding) => finding.attachments.push(kept.clone()),
            None => all.push(Annotation {
                place: named_after(name, paths),
                attachments: vec![kept.clone()],
                ..judge.says(Tone::Idle, "what it saw", "")
            }),
        }
    }
    all
}

struct Judge<'a> {
    name: &'static str,
    task: Option<&'a Task>,
    judged: &'a str,
    paths: &'a [&'a str],
}

impl Judge<'_> {
    fn says(&self, tone: Tone, what: &str, text: &str) -> Annotation {
        Annotation {
            tone,
            label: format!("{}: {what}", self.name),
            task: self.task.map(|task| task.id().into()),
            criterion: None,
            text: text.into(),
            judged: self.judged.into(),
            place: cited(text, self.paths),
            attachments: Vec::new(),
        }
    }

    fn finding(&self, finding: &Finding) -> Annotation {
        let (tone, what) = match finding.severity {
            Severity::Blocking => (Tone::Bad, "blocking finding"),
            Severity::Minor => (Tone::Asks, "minor finding"),
        };
        match finding.file.as_deref().and_then(|file| meant(file, self.paths)) {
            Some(path) => Annotation {
                place: Some(Place { path: path.into(), line: finding.line }),
                ..self.says(tone, what, &finding.problem)
            },
            None => self.says(tone, what, &finding.to_string()),
        }
    }

    fn evidence(&self, evidence: &Evidence, criteria: &[String]) -> Annotation {
        let (tone, what) = if evidence.met { (Tone::Good, "met") } else { (Tone::Bad, "not met") };
        let what = format!("criterion {} is {what}", evidence.criterion);
        let criterion = evidence.criterion.checked_sub(1).and_then(|at| criteria.get(at));
        Annotation { criterion: criterion.cloned(), ..self.says(tone, &what, &evidence.evidence) }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-".contains(c)
}

/// The file that a judge means, who may have left out the folders above it.
fn meant<'a>(given: &str, paths: &[&'a str]) -> Option<&'a str> {
    let given = given.trim_start_matches("./");
    let ends_so = |path: &&&str| path.strip_suffix(given).is_some_and(|rest| rest.ends_with('/'));
    let mut alike = paths.iter().filter(ends_so);
    let only = alike.next().filter(|_| alike.next().is_none());
    paths.iter().find(|path| **path == given).or(only).copied()
}

/// The first `FILE:LINE` in the text that is in the change, or else the first such file.
fn cited(text: &str, paths: &[&str]) -> Option<Place> {
    let with_line = text.match_indices(':').find_map(|(colon, _)| {
        let (before, line) = (&text[..colon], leading_number(&text[colon + 1..])?);
        // A whole path may hold spaces or any script, so it is not found by cutting out a word.
        let ends_it =
            |path: &&&str| before.strip_suffix(**path).is_some_and(|it| !it.ends_with(is_in_name));
        let whole = paths.iter().filter(ends_it).max_by_key(|path| path.len()).copied();
        let path = whole.or_else(|| meant(before.rsplit(|c| !is_in_name(c)).next()?, paths))?;
        Some(Place { path: path.into(), line: Some(line) })
    });
    with_line.or_else(|| {
        let mut names = words(text).filter(|word| word.contains(['.', '/']));
        Some(Place { path: names.find_map(|name| meant(name, paths))?.into(), line: None })
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_name(c)).map(|word| word.trim_end_matches('.'))
}

fn mentions(text: &str, name: &str) -> bool {
    words(text).any(|word| word.rsplit('/').next() == Some(name))
}

/// The place after which a file of evidence is named: `src-cart.js-40.png` is at `src/cart.js:40`.
fn named_after(name: &str, paths: &[&str]) -> Option<Place> {
    let place = |path: &&str| {
        let rest = name.strip_prefix(&path.replace('/', "-"))?.strip_prefix(['-', '.'])?;
        Some(Place { path: (*path).into(), line: leading_number(rest) })
    };
    paths.iter().filter_map(place).max_by_key(|place| place.path.len())
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATHS: &[&str] =
        &["app/src/cart.js", "a/mod.rs", "b/mod.rs", "mod.rs", "文档/使用 说明.md"];

    fn shown(place: Option<Place>) -> String {
        place.map(|it| format!("{} {}", it.path, it.line.unwrap_or(0))).unwrap_or_default()
    }

    #[test]
    fn evidence_is_placed_where_it_first_cites_the_change() {
        for (text, place) in [
            ("ran it at 12:30; other.js:3 calls `app/src/cart.js:40-44`", "app/src/cart.js 40"),
            ("cart.js:7 sums them", "app/src/cart.js 7"),
            ("./b/mod.rs:2", "b/mod.rs 2"),
            ("c/mod.rs:2 and mycart.js:1", ""),
            ("见文档/使用 说明.md:12。", "文档/使用 说明.md 12"),
            ("It is all in src/cart.js.", "app/src/cart.js 0"),
        ] {
            assert_eq!(shown(cited(text, PATHS)), place, "{text}");
        }
    }

    #[test]
    fn a_screenshot_is_placed_by_its_name() {
        assert_eq!(shown(named_after("app-src-cart.js-40.png", PATHS)), "app/src/cart.js 40");
        assert_eq!(shown(named_after("a-mod.rs.txt", PATHS)), "a/mod.rs 0");
        assert_eq!(shown(named_after("checkout.png", PATHS)), "");
    }
}
