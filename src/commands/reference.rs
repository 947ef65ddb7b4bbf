//! Keeps the reference in `docs/commands.md` true to the definitions of the commands.

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const MARK: &str = "<!-- The rest is generated. -->\n";

#[test]
fn the_reference_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (guide, _) = page.split_once(MARK).unwrap();
    let mut cli = Cli::command();
    cli.build();
    let expected = format!("{guide}{MARK}{}", sections(&cli, "ap"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "run `UPDATE_DOCS=1 cargo test -p ap --bin ap reference`");
}

fn sections(parent: &Command, path: &str) -> String {
    let mut text = String::new();
    let mut tables: Vec<(String, String)> = Vec::new();
    for command in parent.get_subcommands().filter(|c| !c.is_hide_set() && c.get_name() != "help") {
        let path = format!("{path} {}", command.get_name());
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        text += &format!("\n### `{path}`\n\n{about}.");
        text.extend(command.get_visible_aliases().map(|alias| format!(" Also `{alias}`.")));
        let table = table(command);
        match tables.iter().find(|(_, known)| *known == table && table.lines().count() > 6) {
            Some((first, _)) => text += &format!(" It takes the arguments of `{first}`.\n"),
            None => text += &format!("\n{table}"),
        }
        text += &sections(command, &path);
        tables.push((path, table));
    }
    text
}

fn table(command: &Command) -> String {
    let own = |arg: &&Arg| !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help";
    let rows: String = command.get_arguments().filter(own).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn row(arg: &Arg) -> String {
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    let values = arg.get_possible_values();
    if arg.get_action().takes_values() && !values.is_empty() {
        let names: Vec<_> = values.iter().map(|value| format!("`{}`", value.get_name())).collect();
        help += &format!(" ({})", names.join(", "));
    }
    format!("| `{short}{arg}` | {} |\n", help.replace('|', "\\|"))
}
