//! The README's commands work, and the manual's links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::workdir::{Workdir, repository};

#[cfg(unix)]
#[test]
fn the_commands_of_the_readme_run() {
    let readme = fs::read_to_string(repository("README.md")).unwrap().replace("\\\n", "");
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let commands = blocks.flat_map(str::lines).map(|line| line.replace("cargo run --release --", "tamis"));
    let commands: Vec<_> = commands.filter(|line| line.starts_with("tamis ") || line.contains("| tamis ")).collect();
    assert!(commands.len() >= 3, "{commands:?}");

    let dir = Workdir::with_sample_data();
    for command in commands {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("tamis() {{ \"$TAMIS\" \"$@\"; }}; {command}")]);
        let output = shell.env("TAMIS", env!("CARGO_BIN_EXE_tamis")).current_dir(dir.path("")).output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn links_between_pages_lead_to_a_page_and_a_heading() {
    let link = Regex::new(r"\]\(([\w./-]+\.md)?(?:#([\w-]+))?\)").unwrap();
    let docs = glob::glob(&(glob::Pattern::escape(&repository("docs")) + "/*.md")).unwrap().map(Result::unwrap);
    for page in docs.chain([PathBuf::from(repository("README.md"))]) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = found.get(1).map_or(page.clone(), |name| page.with_file_name(name.as_str()));
            let is_sound = target.exists() && found.get(2).is_none_or(|anchor| has_heading(&target, anchor.as_str()));
            assert!(is_sound, "{}: {}", page.display(), &found[0]);
        }
    }
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let mut headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    headings.any(|(_, words)| {
        words.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
    })
}
