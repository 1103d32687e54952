//! The flags that commands share, and the shim that lets clap take them with one dash or two.

use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Command, value_parser};
use clap_complete::aot::Shell;

use crate::LlvmVersion;

/// A command with `--help`, `--version` and `--completions`, where the last of a repeated flag wins.
pub fn command(name: &'static str, about: &'static str) -> Command {
    let completions =
        option("completions", "SHELL", "Print the script that completes this command in a shell, and stop");
    Command::new(name)
        .about(about)
        .version(env!("CARGO_PKG_VERSION"))
        .args_override_self(true)
        .arg(completions.value_parser(value_parser!(Shell)).exclusive(true).display_order(usize::MAX))
        .after_help(
            "Flags take one dash or two. Exit status: 0 success, 1 refused or invalid input, 2 bad usage.",
        )
}

/// A long flag that takes a value.
pub fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

/// A flag of one letter that takes no value.
pub fn letter(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).short(name.chars().next()).action(ArgAction::SetTrue).help(help)
}

/// A long flag that takes no value.
pub fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

/// Takes one of the names in a table, and gives the value beside it.
pub fn choice<T: Copy + Send + Sync>(
    table: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let value = move |name: String| table.iter().find(|row| row.0 == name).expect("clap checked the name").1;
    PossibleValuesParser::new(table.iter().map(|row| row.0)).map(value)
}

/// `--format=text|json`.
pub fn format_arg() -> Arg {
    option("format", "FORMAT", "The form of the report").value_parser(["text", "json"]).default_value("text")
}

/// `--llvm=N`.
pub fn llvm_arg(help: &'static str) -> Arg {
    option("llvm", "N", help).value_parser(str::parse::<LlvmVersion>)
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
