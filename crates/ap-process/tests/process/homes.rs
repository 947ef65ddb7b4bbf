//! The homes that jobs get in place of the user's.

use std::os::unix::fs::symlink;

use ap_process::{Access, Captured, JobHomes, Occupant};

use crate::confinement::Home;
use crate::support::*;

impl Home {
    pub fn job_homes(&self) -> JobHomes {
        JobHomes::new(&self.folder.path(".ap/workspaces/.homes"), &self.env, Vec::new())
    }

    fn run_as(&self, homes: &JobHomes, occupant: Occupant, script: &str) -> Captured {
        homes.catch_up(occupant).unwrap();
        let (home, mut env) = (homes.of(occupant).unwrap().unwrap(), self.env.clone());
        home.enter(&mut env, &self.scratch, &self.folder.path(".ap/workspaces/one")).unwrap();
        let policy = self.policy(Access::Write).private(["~/.ap/workspaces"]).home(Some(&home));
        run(self.job(&policy.build(), script).env(env))
    }
}

#[test]
fn an_unknown_tool_keeps_its_files_between_runs_and_the_user_gets_none_of_them() {
    let home = Home::new();
    home.folder.write(".cache/tool/file", "the user's\n");
    let folders = "~/.tool ~/.cache/tool ~/.config/new ~/.local/share/tool ~/.local/state/tool";
    let each = |action| format!("set -e; for it in {folders}; do {action}; done");

    let write = each("mkdir -p $it; echo x >>$it/file");
    assert_eq!(home.run_as(&home.job_homes(), Occupant::Commands, &write).stderr, "");

    let read = home.run_as(&home.job_homes(), Occupant::Commands, &each("cat $it/file"));
    assert_eq!(read.stdout, "x\n".repeat(5));
    assert_eq!(home.folder.read(".cache/tool/file"), "the user's\n");
    assert!(!home.folder.path(".tool").exists() && !home.folder.path(".config/new").exists());
}

#[test]
fn the_users_settings_are_found_and_stay_unwritable_and_credentials_stay_hidden() {
    let (home, agent) = (Home::new(), Occupant::Implementers);
    let homes = home.job_homes();
    let read = "cat ~/.bashrc ~/.config/tool/settings ~/.ssh/id ~/.config/gh/hosts.yml";
    assert_eq!(home.run_as(&homes, agent, read).stdout, "original\n".repeat(2));

    home.run_as(&homes, agent, "echo >>~/.config/tool/settings; sed -i d ~/.bashrc; rm -rf ~/.c*");

    assert_eq!(home.run_as(&home.job_homes(), agent, read).stdout, "original\n".repeat(2));
    assert_eq!(home.folder.read(".cargo/bin/cargo"), "original\n");
}

#[test]
fn an_agents_edit_to_a_cache_reaches_neither_the_gates_nor_a_judge_nor_the_user() {
    const SOURCE: &str = "registry/src/crate/lib.rs";
    let mut home = Home::new();
    home.env.set("CARGO_HOME", home.folder.path("rust"));
    home.folder.write(&format!("rust/{SOURCE}"), "original\n");
    home.folder.write("rust/registry/cache/crate", "archive\n");
    let homes = home.job_homes();
    let look = format!("echo $CARGO_HOME; cat $CARGO_HOME/registry/cache/* $CARGO_HOME/{SOURCE}");
    let edit =
        format!("cd $CARGO_HOME; mkdir -p registry/src/crate; echo edited >{SOURCE}; {look}");

    let agent = home.run_as(&homes, Occupant::Implementers, &edit).stdout;

    // The path is the same for all, or Cargo would build everything again.
    let start = agent.strip_suffix("edited\n").unwrap();
    assert!(start.ends_with("archive\n"));
    assert_eq!(home.run_as(&homes, Occupant::Commands, &look).stdout, format!("{start}original\n"));
    assert_eq!(home.run_as(&homes, Occupant::OtherAgents, &look).stdout, start);
    assert_eq!(home.folder.read(&format!("rust/{SOURCE}")), "original\n");
}

#[test]
fn agents_get_a_copy_of_what_setup_has_installed_in_its_home() {
    let home = Home::new();
    let homes = home.job_homes();
    home.run_as(&homes, Occupant::Commands, "mkdir ~/.cache/tool; echo a >~/.cache/tool/file");
    home.run_as(&homes, Occupant::Commands, "ln -s ~/.cache/tool/file linked");
    homes.note_setup();
    let through_link = home.run_as(&homes, Occupant::Implementers, "echo b >>linked; cat linked");
    assert_eq!(through_link.stdout, "a\n");

    let edit = "echo b >>~/.cache/tool/file; cat ~/.cache/tool/file";
    assert_eq!(home.run_as(&homes, Occupant::Implementers, edit).stdout, "a\nb\n");
    assert_eq!(home.run_as(&homes, Occupant::Commands, "cat ~/.cache/tool/file").stdout, "a\n");
}

#[test]
fn a_link_that_a_job_leaves_in_its_home_is_not_followed() {
    let home = Home::new();
    let planted = home.folder.path(".ap/workspaces/.homes/commands/.config");
    home.folder.write("project/tool/precious", "original\n");
    std::fs::create_dir_all(planted.parent().unwrap()).unwrap();
    symlink(home.folder.path("project"), &planted).unwrap();

    let read = home.run_as(&home.job_homes(), Occupant::Commands, "cat ~/.config/tool/settings");

    assert_eq!(read.stdout, "original\n");
    assert_eq!(home.folder.read("project/tool/precious"), "original\n");
}
