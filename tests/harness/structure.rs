//! What holds of the project itself: its layers, the size of its tool, and its reference page.

use std::fs;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use harness::domain::job::Role;
use harness::prompts::Templates;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `lib.rs` sets the rows apart by blank lines.
#[test]
fn a_module_uses_only_those_in_the_rows_above_it() {
    let (source, mut above) = (Path::new(ROOT).join("src"), Vec::new());
    let (library, used) = (fs::read_to_string(source.join("lib.rs")).unwrap(), r"crate::(?:\{([^;]*)\};|(\w+))");
    let used = regex::Regex::new(used).unwrap();
    for row in library.split("\n\n") {
        let modules: Vec<_> = row.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
        for module in &modules {
            let files = ignore::Walk::new(source.join(module)).flatten().map(ignore::DirEntry::into_path);
            for file in files.filter(|file| file.extension().is_some_and(|it| it == "rs")) {
                let text = fs::read_to_string(&file).unwrap();
                let lists = used.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
                for other in lists.flat_map(|list| list.split(',')).map(|path| path.trim().split("::").next().unwrap())
                {
                    assert!(other == *module || above.contains(&other), "{} uses {other}", file.display());
                }
            }
        }
        above.extend(modules);
    }
    assert_eq!(above.len(), fs::read_dir(source).unwrap().flatten().filter(|it| it.path().is_dir()).count());
}

#[test]
fn each_roles_tool_description_is_at_most_9500_bytes() {
    for role in [Role::Planner, Role::Generator, Role::Evaluator] {
        let description = harness::tool::description(&Templates::built_in().unwrap(), role, true).unwrap();
        assert!(description.len() <= 9500, "the {role}'s has {} bytes", description.len());
    }
}

/// `UPDATE_DOCS=1` rewrites the page below its "Reference" heading.
#[test]
fn the_command_reference_is_what_the_parser_says() {
    let (path, mut cli) = (Path::new(ROOT).join("docs/commands.md"), harness::cli::Cli::command());
    cli.build();
    let page = fs::read_to_string(&path).unwrap();
    let (introduction, _) = page.split_once("## Reference\n").unwrap();
    let commands = || cli.get_subcommands().filter(|command| command.get_name() != "help");
    let mut shared: Vec<&Arg> = Vec::new();
    for argument in commands().flat_map(Command::get_arguments).filter(|it| it.get_help_heading().is_some()) {
        if shared.iter().all(|other| other.get_id() != argument.get_id()) {
            shared.push(argument);
        }
    }
    let groups = headings(shared.iter().copied()).into_iter().map(|heading| {
        format!(
            "\n### {heading}\n\n{}",
            table(shared.iter().copied().filter(|it| it.get_help_heading() == Some(heading)))
        )
    });
    let expected = format!("{introduction}## Reference\n{}", commands().map(section).chain(groups).collect::<String>());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == expected, "run this test with UPDATE_DOCS=1");
}

fn headings<'a>(arguments: impl Iterator<Item = &'a Arg>) -> Vec<&'a str> {
    let mut headings: Vec<_> = arguments.filter_map(Arg::get_help_heading).collect();
    headings.sort();
    headings.dedup();
    headings
}

fn section(command: &Command) -> String {
    let example = command.get_after_help().expect("every command has an example").to_string();
    let own = command.get_arguments().filter(|it| it.get_help_heading().is_none() && it.get_id() != "help");
    let link = |heading: &str| format!("[{heading}](#{})", heading.to_lowercase());
    let shared: Vec<_> = headings(command.get_arguments()).into_iter().map(link).collect();
    let also = if shared.is_empty() { String::new() } else { format!("\nAlso: {}.\n", shared.join(", ")) };
    let (name, about) = (command.get_name(), command.get_about().unwrap());
    let example = example.trim_start_matches("Example:").trim();
    format!("\n### harness {name}\n\n{about}.\n\n```sh\n{example}\n```\n\n{}{also}", table(own))
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let values: Vec<_> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let default = argument.get_default_values().first().map(|value| value.display().to_string());
        let notes = [
            (!values.is_empty()).then(|| format!(" [{}]", values.join(", "))),
            default.filter(|_| argument.get_action().takes_values()).map(|value| format!(" [default: {value}]")),
            argument.get_env().map(|name| format!(" [variable: {}]", name.display())),
        ];
        let help = format!("{}{}", argument.get_help().unwrap(), notes.into_iter().flatten().collect::<String>());
        format!("| `{argument}` | {} |\n", help.replace('<', "&lt;"))
    };
    format!("| Argument | Meaning |\n|---|---|\n{}", arguments.map(row).collect::<String>())
}
