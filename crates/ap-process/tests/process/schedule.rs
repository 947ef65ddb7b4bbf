//! The wake-up entry, against stand-ins for the system's schedulers.

use std::fs;
use std::path::{Path, PathBuf};

use ap_process::{Environment, Error, Schedule, Scheduler};

use crate::support::*;

const AWKWARD: &str = r#"my 100% 'a' "b" $c \%\\ & <d>"#;

const CRONTAB: &str = r#"case $1 in
    -l) [ -e table ] || { echo "no crontab for you" >&2; exit 1; }; cat table;;
    -) cat > table; echo >> writes;;
esac"#;

const SYSTEMCTL: &str = r#"echo "$*" >> calls
case $2 in enable) : > active;; disable) rm active;; is-active) [ -e active ];; esac"#;

const LAUNCHCTL: &str =
    "case $1 in bootstrap) mkdir loaded;; bootout) rmdir loaded;; print) [ -e loaded ];; esac";

fn with(tools: &[(&str, &str)]) -> (Folder, Schedule) {
    let folder = Folder::new();
    tools.iter().for_each(|(name, script)| drop(folder.program(name, script)));
    let schedule = Schedule::new(&folder.private_env(), &folder.path(AWKWARD));
    (folder, schedule)
}

fn install(schedule: &Schedule) -> Result<Scheduler, Error> {
    let args = ["-c", r#"printf '%s\n' "$0" "$VALUE""#, AWKWARD];
    schedule.install(Path::new("/bin/sh"), &args, &Environment::default().with("VALUE", AWKWARD))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Installs twice, lets `inspect` look, and removes twice.
fn round_trip(schedule: &Schedule, scheduler: Scheduler, inspect: impl FnOnce()) {
    assert_eq!(schedule.status().unwrap(), None);
    assert_eq!([install(schedule).unwrap(), install(schedule).unwrap()], [scheduler; 2]);
    assert_eq!(schedule.status().unwrap(), Some(scheduler));
    inspect();
    assert_eq!([schedule.remove().unwrap(), schedule.remove().unwrap()], [true, false]);
    assert_eq!(schedule.status().unwrap(), None);
}

#[test]
fn other_crontab_entries_stay_byte_for_byte() {
    let (folder, schedule) = with(&[("crontab", CRONTAB)]);
    let theirs = b"SHELL=/bin/fish\r\n\n# caf\xe9\n*/5 * * * * ap tick --all\n@daily date +\\%F  ";
    folder.write("table", theirs);
    round_trip(&schedule, Scheduler::Cron, || {
        assert!(fs::read(folder.path("table")).unwrap().ends_with(theirs))
    });
    assert_eq!(fs::read(folder.path("table")).unwrap(), theirs);
    assert_eq!(folder.read("writes").lines().count(), 2);
}

#[test]
fn the_cron_line_runs_the_command_whatever_is_in_its_paths() {
    let (folder, schedule) = with(&[("crontab", CRONTAB)]);
    install(&schedule).unwrap();
    let table = folder.read("table");
    let command = table.strip_prefix("*/5 * * * * ").unwrap();
    assert!(!command.replace(r"\%", "").contains('%') && !command.contains(r"\\"));
    // Vixie cron takes the backslash away; BusyBox's leaves it.
    for command in [command, &command.replace(r"\%", "%")] {
        assert!(run(sh(command)).ending.success());
        assert_eq!(fs::read_to_string(schedule.log()).unwrap(), format!("{AWKWARD}\n{AWKWARD}\n"));
    }
}

#[test]
fn each_home_has_an_entry_of_its_own() {
    let (folder, schedule) = with(&[("crontab", CRONTAB)]);
    install(&schedule).unwrap();
    round_trip(
        &Schedule::new(&folder.private_env(), &folder.path("trial")),
        Scheduler::Cron,
        || {},
    );
    assert_eq!(schedule.status().unwrap(), Some(Scheduler::Cron));
}

#[test]
fn a_crontab_that_cannot_be_read_is_never_written() {
    let (folder, schedule) =
        with(&[("crontab", "[ $1 = -l ] && echo 'I/O error' >&2 && exit 1; cat > table")]);
    assert!(install(&schedule).unwrap_err().to_string().contains("I/O error"));
    assert!(!folder.path("table").exists());
}

#[test]
fn a_running_systemd_gets_a_timer() {
    let (folder, schedule) = with(&[("crontab", CRONTAB), ("systemctl", SYSTEMCTL)]);
    let units = folder.path(".config/systemd/user");
    round_trip(&schedule, Scheduler::Systemd, || {
        let texts: Vec<_> =
            files(&units).iter().map(|unit| fs::read_to_string(unit).unwrap()).collect();
        let script =
            format!(r#"{}/my 100%% 'a' \"b\" $$c \\%%\\\\ & <d>/tick.sh"#, folder.root.display());
        assert!(texts[0].ends_with(&format!("ExecStart=/bin/sh \"{script}\"\n")), "{texts:?}");
        assert!(texts[1].contains("OnCalendar=*:0/5\n"));
        assert_eq!(folder.read("calls").matches("daemon-reload").count(), 1);
    });
    assert!(
        files(&units).is_empty()
            && !folder.path("active").exists()
            && !folder.path("table").exists()
    );
}

#[test]
fn a_systemd_that_is_down_or_refuses_gives_way_to_cron_for_good() {
    for systemctl in ["exit 1", "[ $2 != enable ]"] {
        let (folder, schedule) = with(&[("crontab", CRONTAB), ("systemctl", systemctl)]);
        round_trip(&schedule, Scheduler::Cron, || {
            folder.program("systemctl", SYSTEMCTL);
            assert_eq!(install(&schedule).unwrap(), Scheduler::Cron);
        });
    }
}

#[test]
fn launchd_gets_an_agent() {
    let (folder, schedule) = with(&[("crontab", CRONTAB), ("launchctl", LAUNCHCTL)]);
    let agents = folder.path("Library/LaunchAgents");
    round_trip(&schedule, Scheduler::Launchd, || {
        let plist = fs::read_to_string(&files(&agents)[0]).unwrap();
        assert!(
            plist.contains("&amp; &lt;d&gt;/tick.sh</string>")
                && plist.contains("<integer>300</integer>")
        );
    });
    assert!(files(&agents).is_empty() && !folder.path("loaded").exists());
}

#[test]
fn what_cannot_be_scheduled_is_refused() {
    assert!(matches!(install(&with(&[]).1), Err(Error::NoScheduler)));
    let (folder, schedule) = with(&[("crontab", CRONTAB)]);
    let none = Environment::default();
    let refusals = [
        schedule.install(Path::new("ap"), &[], &none),
        schedule.install(Path::new("/bin/ap"), &[], &none.with("A;B", "x")),
        install(&Schedule::new(&folder.private_env(), &folder.path("two\nlines"))),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::Unschedulable { .. }))));
    assert!(!folder.path("table").exists());
}
