//! `--help`.

use crate::workdir::Workdir;

const COMMANDS: [&str; 9] = ["audit", "compare", "merge", "check", "retry", "init", "schema", "explain", "completions"];

#[test]
fn every_command_has_an_example() {
    let dir = Workdir::new();
    for command in COMMANDS {
        let help = dir.stdout(&[command, "--help"]);
        assert!(help.split_once("\nExample").unwrap().1.contains(&format!("tamis {command} ")), "{help}");
    }
}

/// A heading of clap's runs on to every option that is declared after it.
#[test]
fn each_heading_has_only_its_own_options() {
    let dir = Workdir::new();
    for command in COMMANDS {
        for section in dir.stdout(&[command, "-h"]).split("\n\n") {
            let expected = match section.split([' ', ':']).next().unwrap() {
                "Reports" => "output format delimiter top examples no-text",
                "Rows" => "verdicts rejected accepted keep",
                "Reading" => "response id time finish error records verbatim where since until threads",
                _ => continue,
            };
            let options = section.lines().filter_map(|line| line.get(6..)?.strip_prefix("--")?.split(' ').next());
            assert_eq!(options.collect::<Vec<_>>().join(" "), expected, "{command}");
        }
    }
}
