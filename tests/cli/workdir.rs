//! A scratch folder in which to run tamis.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const LABEL_SCHEMA: &str = r#"{"type": "object", "additionalProperties": false, "required": ["label", "priority"],
  "properties": {"label": {"enum": ["bug", "question"]}, "priority": {"type": "integer", "minimum": 1, "maximum": 3}}}"#;
/// Passes [`LABEL_SCHEMA`].
pub const GOOD: &str = r#"{"label": "bug", "priority": 1}"#;
/// Fails [`LABEL_SCHEMA`] with `out_of_range`.
pub const BAD: &str = r#"{"label": "bug", "priority": 9}"#;

/// The absolute path of a file of the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn jsonl(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub fn parse_jsonl(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub struct Workdir(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Workdir {
    /// A folder that holds only `label.json`, which is [`LABEL_SCHEMA`].
    pub fn new() -> Self {
        let dir = Workdir(tempfile::tempdir().unwrap());
        dir.write("label.json", LABEL_SCHEMA);
        dir
    }

    /// A folder that holds a copy of `sample-data` too.
    pub fn with_sample_data() -> Self {
        let (dir, root) = (Workdir::new(), repository(""));
        for entry in walkdir::WalkDir::new(repository("sample-data")).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
                dir.write(name, std::fs::read(entry.path()).unwrap());
            }
        }
        dir
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tamis"));
        command.args(args).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.pipe(args, b"")
    }

    /// Runs with `input` on stdin.
    pub fn pipe(&self, args: &[&str], input: &[u8]) -> Run {
        let mut child =
            self.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        Run {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The stdout of a command that succeeds.
    #[track_caller]
    pub fn stdout(&self, args: &[&str]) -> String {
        let run = self.run(args);
        assert_eq!(run.status, 0, "{}", run.stderr);
        run.stdout
    }

    /// The stderr of a command that exits with 2.
    #[track_caller]
    pub fn trouble(&self, args: &[&str]) -> String {
        let run = self.run(args);
        assert_eq!(run.status, 2, "{run:?}");
        run.stderr
    }

    /// The JSON report of a command that succeeds.
    #[track_caller]
    pub fn report(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.stdout(&[args, &["--format", "json"]].concat())).unwrap()
    }

    /// The `--verdicts` rows of an audit that succeeds.
    #[track_caller]
    pub fn verdicts(&self, args: &[&str]) -> Vec<Value> {
        self.stdout(&[&["audit"], args, &["--verdicts", "verdicts.jsonl"]].concat());
        parse_jsonl(&self.read("verdicts.jsonl"))
    }
}
