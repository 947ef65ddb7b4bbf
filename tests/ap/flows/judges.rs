//! The Reviewer and the Auditor try things in a throwaway copy, and the Auditor leaves evidence.

use std::fs;

use ap_testkit::Stage;

use crate::support::{assert_has, plan, repo};

const SECRET: &str = "k9x2m7-made-up";

/// Runs a plan whose Auditor does `snippet` in `$AP_EVIDENCE`, and lists the files that were kept.
fn evidence_of(ap: &Stage, snippet: &str) -> Vec<(String, Vec<u8>)> {
    ap.auditor(&format!("(cd \"$AP_EVIDENCE\" && test -z \"$(ls -A)\" && {snippet}) && pass"));
    ap.run_plan(&plan("a"), &[]).exits(0);
    let paths = ap.sh("find .ap/logs/run -path '*-audit.evidence/*' | LC_ALL=C sort");
    let file = |path: &str| {
        (path.rsplit('/').next().unwrap().to_owned(), fs::read(ap.path(path)).unwrap())
    };
    paths.lines().map(file).collect()
}

fn audit_log(ap: &Stage) -> String {
    ap.sh("cat .ap/logs/run/*-audit.log")
}

#[test]
fn judges_may_write_in_their_copy_and_nothing_of_it_lands() {
    let ap = repo();
    let edits = "echo edited >>a.txt && echo new >extra && cp a.txt $CONTROL/$AP_ROLE && pass";
    ap.reviewer("a", edits).auditor(edits);

    ap.run_plan(&plan("a"), &[]).exits(0);

    for role in ["reviewer", "auditor"] {
        assert_eq!(ap.read(ap.control().join(role)), "a\nedited\n");
    }
    assert_eq!(ap.on_branch("a.txt"), "a");
    assert_eq!(ap.branch_files(), ["README.md", "a.txt"]);
}

#[test]
fn evidence_is_kept_under_safe_names_with_its_text_masked() {
    let mut ap = repo();
    ap.set_env("SERVICE_TOKEN", SECRET);
    let snippet = format!(
        r"mkdir pages; printf 'PNG\0\377' >'pages/log in.png'; echo other >pages-log-in.png
          printf '\033[1mtoken {SECRET}\n' >.transcript; printf '\0{SECRET}' >dump.bin"
    );

    let expected: [(&str, &[u8]); 3] = [
        ("2-pages-log-in.png", b"other\n"),
        ("file.transcript", b"token [masked]\n"),
        ("pages-log-in.png", b"PNG\0\xff"),
    ];
    let expected = expected.map(|(name, bytes)| (name.to_owned(), bytes.to_vec()));
    assert_eq!(evidence_of(&ap, &snippet), expected);
    assert_has(&audit_log(&ap), "dump.bin was not kept: it holds a secret");
}

#[test]
fn links_pipes_and_excess_are_left_out_of_the_evidence() {
    let ap = repo();
    let snippet = "ln -s $PROMPT a-link; ln -s $CONTROL a-folder; mkfifo a-pipe
                   head -c 9000000 /dev/zero >big; for n in $(seq 10 50); do echo $n >n$n; done";

    let names = Vec::from_iter(evidence_of(&ap, snippet).into_iter().map(|(name, _)| name));

    assert_eq!(names, Vec::from_iter((10..40).map(|number| format!("n{number}"))));
    assert_has(&audit_log(&ap), "big was not kept: it is too large");
    assert_has(&audit_log(&ap), "only the first 30 files");
}

#[test]
fn an_evidence_folder_that_became_a_link_is_not_followed() {
    let snippet = "cd .. && rmdir $AP_EVIDENCE && ln -s $CONTROL $AP_EVIDENCE";
    assert_eq!(evidence_of(&repo(), snippet), []);
}
