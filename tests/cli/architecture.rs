//! The map in docs/architecture.md is true of the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::workdir::repository;

/// The modules of the map, in its order.
fn modules() -> Vec<String> {
    let map = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = map.split_once("| Module |").unwrap().1.split_once("\n\n").unwrap().0;
    table.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

/// Each source file's path under `src`, and its code less comments and tests.
fn sources() -> Vec<(String, String)> {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |path: &Path| {
        let name = path.strip_prefix(&root).unwrap().to_str()?.replace('\\', "/").strip_suffix(".rs")?.to_owned();
        let text = fs::read_to_string(path).unwrap();
        let code =
            text.split("#[cfg(test)]\nmod tests {").next()?.lines().filter(|line| !line.trim_start().starts_with("//"));
        let is_test = name.split('/').any(|part| matches!(part, "tests" | "testing" | "simulations"));
        (!is_test && name != "lib" && name != "main").then(|| (name, Vec::from_iter(code).join("\n")))
    };
    files.filter_map(|path| source(&path)).collect()
}

fn module_of(file: &str) -> &str {
    file.split('/').next().unwrap()
}

#[test]
fn the_map_lists_every_module() {
    let found: BTreeSet<_> = sources().iter().map(|(file, _)| module_of(file).to_owned()).collect();
    assert_eq!(BTreeSet::from_iter(modules()), found);
}

#[test]
fn a_module_imports_only_those_above_it() {
    let (modules, import) = (modules(), Regex::new(r"\bcrate::(\{[^;]*\}|\w+)").unwrap());
    let rank = |name: &str| modules.iter().position(|module| module == name);
    for (file, code) in sources() {
        for found in import.captures_iter(&code) {
            for name in
                found[1].split(',').map(|item| item.trim_matches(['{', '}', ' ', '\n']).split("::").next().unwrap())
            {
                assert!(rank(name) <= rank(module_of(&file)), "{file} imports {name}");
            }
        }
    }
}

#[test]
fn a_module_uses_no_library_that_is_anothers_job() {
    let sources = sources();
    for (pattern, owners) in [
        (r"\b(e?print(ln)?!|stdout\(|stderr\(|process::exit|ctrlc::|clap::|indicatif::)", &["cli"][..]),
        (r"\b(arrow|parquet)::(array|arrow|datatypes|file)", &["input", "rows", "plan"]),
        (r"\b(tokio|object_store)::", &["input"]),
        (r"\brayon::", &["pipeline", "why"]),
        (r"\bjsonschema::", &["check", "draft"]),
    ] {
        let pattern = Regex::new(pattern).unwrap();
        let users = sources.iter().filter(|(_, code)| pattern.is_match(code));
        let strangers: Vec<_> = users.map(|(file, _)| file).filter(|file| !owners.contains(&module_of(file))).collect();
        assert!(strangers.is_empty(), "{pattern} in {strangers:?}");
    }
}
