//! `ap --help`, which lists the commands by when they are used.

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

use super::Cli;

const GROUPS: &[(&str, &[&str])] = &[
    ("Start a run", &["setup", "adopt", "dispatch", "queue"]),
    ("While it runs", &["status", "interact", "plan", "open", "logs", "serve", "kill", "resume"]),
    ("Look at the result", &["report", "diff"]),
    ("Change the result", &["revise", "sync", "drop"]),
    ("Take the result", &["merge", "pr"]),
    ("Without a run", &["demo", "agent", "skills"]),
    ("Look after the machine", &["doctor", "clean", "schedule", "tick", "completions", "man"]),
];

const NEXT: &str =
    "`ap COMMAND --help` explains a command. To begin, try `ap demo` or `ap setup \"GOAL\"`.";

/// The command line's definition. clap has no headings for commands, so their list is made here.
pub fn with_grouped_help() -> Command {
    let cli = Cli::command();
    let (heading, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let width =
        GROUPS.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or(0);
    let mut text = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        text += &format!("\n{heading}{title}:{heading:#}\n");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let also: String =
                command.get_visible_aliases().map(|it| format!(" (also `{it}`)")).collect();
            text += &format!("  {literal}{name:width$}{literal:#}  {about}{also}\n");
        }
    }
    text += &format!("\n{heading}Options:{heading:#}\n{{options}}\n\n{NEXT}");
    cli.help_template(StyledStr::from(text))
}

#[test]
fn every_command_is_in_one_group() {
    let cli = Cli::command();
    let visible = cli.get_subcommands().filter(|command| !command.is_hide_set());
    let mut commands: Vec<&str> = visible.map(Command::get_name).collect();
    let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
    commands.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(grouped, commands, "list each command once in GROUPS");
    let help = with_grouped_help().render_help().to_string();
    assert!(help.contains("Take the result:\n  merge ") && help.contains("-C <DIR>"), "{help}");
}
