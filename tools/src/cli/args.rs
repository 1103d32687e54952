//! Lets clap take flags as LLVM spells them, with one dash or two.

use std::ffi::OsString;

use bcforge_ir::LlvmVersion;
use clap::{Arg, ArgAction, ArgMatches, Command};

/// A command with `--help` and `--version`, where the last of a repeated flag wins.
pub fn command(name: &'static str, about: &'static str) -> Command {
    Command::new(name).about(about).version(env!("CARGO_PKG_VERSION")).args_override_self(true).after_help(
        "Flags take one dash or two. Exit status: 0 success, 1 refused or invalid input, 2 bad usage.",
    )
}

/// A long flag that takes no value.
pub fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

/// `--format=text|json`.
pub fn format_arg() -> Arg {
    let arg = Arg::new("format").long("format").value_name("FORMAT").value_parser(["text", "json"]);
    arg.default_value("text").help("The form of the report")
}

/// `--llvm=N`.
pub fn llvm_arg() -> Arg {
    Arg::new("llvm").long("llvm").value_name("N").value_parser(str::parse::<LlvmVersion>)
}

/// Whether [`format_arg`] asks for JSON.
pub fn wants_json(matches: &ArgMatches) -> bool {
    matches.get_one::<String>("format").is_some_and(|format| format == "json")
}

/// Gives each flag the number of dashes that clap expects, and joins a value to its flag so that it may
/// start with a dash, as in `-mattr -xnack`.
pub(super) fn normalise(command: &Command, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.into_iter();
    let mut normal: Vec<OsString> = arguments.next().into_iter().collect();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            normal.push(argument);
            normal.extend(arguments);
            break;
        }
        let Some(text) = argument.to_str().filter(|text| text.starts_with('-') && text.len() > 1) else {
            normal.push(argument);
            continue;
        };
        let bare = text.strip_prefix("--").unwrap_or(&text[1..]);
        let mut flag = OsString::from(if is_short(bare) { "-" } else { "--" });
        flag.push(bare);
        if awaits_value(command, bare)
            && let Some(value) = arguments.next()
        {
            flag.push("=");
            flag.push(value);
        }
        normal.push(flag);
    }
    normal
}

/// One letter, alone or with a value as in `o=out` and `O2`.
fn is_short(bare: &str) -> bool {
    bare.chars().nth(1).is_none_or(|second| second == '=' || second.is_ascii_digit())
}

fn awaits_value(command: &Command, bare: &str) -> bool {
    command.get_arguments().any(|arg| {
        let named =
            arg.get_long() == Some(bare) || arg.get_short().is_some_and(|short| bare.chars().eq([short]));
        let optional = arg.get_num_args().is_some_and(|count| count.min_values() == 0);
        named && arg.get_action().takes_values() && !optional
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_take_one_dash_or_two() {
        let command = Command::new("tool")
            .args([Arg::new("mattr").long("mattr"), Arg::new("o").short('o'), Arg::new("O").short('O')])
            .arg(flag("list", ""));
        for (given, expected) in [
            ("-mattr=+a -list in", "--mattr=+a --list in"),
            ("-mattr -xnack --mattr b", "--mattr=-xnack --mattr=b"),
            ("-o - --o out -o=x -", "-o=- -o=out -o=x -"),
            ("-O2 --O3 -output", "-O2 -O3 --output"),
            ("-help -- -list", "--help -- -list"),
        ] {
            let normal =
                normalise(&command, ["tool"].into_iter().chain(given.split(' ')).map(OsString::from));
            assert_eq!(normal[1..], expected.split(' ').collect::<Vec<_>>());
        }
    }
}
