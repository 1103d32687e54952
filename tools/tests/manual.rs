//! Runs each command of `docs/getting-started.md`, and compares what it prints with what the page shows.
#![cfg(all(unix, feature = "compiler", feature = "dump", feature = "emulator"))]

use std::path::Path;
use std::process::Command;

const PAGE: &str = include_str!("../../docs/getting-started.md");

/// Each line that starts with `$`, and the indented lines after it.
fn commands() -> Vec<(&'static str, String)> {
    let split = |part: &'static str| {
        let (command, rest) = part.split_once('\n').unwrap_or((part, ""));
        let shown = rest.lines().map_while(|line| line.strip_prefix("    "));
        (command, shown.map(|line| format!("{line}\n")).collect())
    };
    PAGE.split("\n    $ ").skip(1).map(split).collect()
}

#[test]
fn each_command_prints_what_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("saxpy.ll"), include_str!("../../examples/saxpy.ll")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_bc-as")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    for (command, shown) in commands() {
        let script = format!("exec 2>&1; {command}");
        let done = Command::new("sh").args(["-c", &script]).current_dir(&folder).env("PATH", &path).output();
        assert_eq!(String::from_utf8(done.unwrap().stdout).unwrap(), shown, "{command}");
    }
    assert!(["saxpy.s", "saxpy.hsaco"].iter().all(|name| folder.path().join(name).exists()));
}
