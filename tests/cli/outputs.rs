//! The main output and errors of each command that reads logs or answers, as snapshots.

use std::fmt::Write;

use crate::workdir::Workdir;

/// Each command line, with what it prints and its exit status. A line that ends in `>` runs unseen.
fn transcript(lines: &str) -> String {
    let dir = Workdir::with_sample_data();
    let mut shown = String::new();
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let line = line.replace("ORDERS", "sample-data/orders.jsonl -c sample-data/order.toml");
        let (command, input) = line.split_once(" <<< ").unwrap_or((&line, ""));
        let run = dir.pipe(&Vec::from_iter(command.trim_end_matches(" >").split(' ')), input.as_bytes());
        if !line.ends_with('>') {
            writeln!(shown, "$ tamis {line}\n{}{}[exit {}]\n", run.stderr, run.stdout, run.status).unwrap();
        }
    }
    shown
}

#[test]
fn audit() {
    insta::assert_snapshot!(transcript(
        "audit sample-data/product/calls.jsonl -c sample-data/product/tamis.toml --min-acceptance 90% --why
         audit ORDERS --by prompt_version --top 3 --format markdown
         audit ORDERS --format csv"
    ));
}

#[test]
fn audit_errors() {
    insta::assert_snapshot!(transcript(
        r#"audit sample-data/order.jsonl
           audit ORDERS --by prompt_versoin
           audit ORDERS --where record.model=1
           audit ORDERS --since monday
           audit ORDERS --tolerate code_fense
           audit ORDERS --keep input_id
           audit ORDERS --shard 1/2 --min-acceptance 0.9
           audit ORDERS -o report.pdf
           audit ORDERS --rejected sample-data/reference/orders.jsonl
           audit ORDERS --no-text --by response
           audit - <<< {"question": "Why?", "said": "{\"a\": 1}"}"#
    ));
}

#[test]
fn compare() {
    insta::assert_snapshot!(transcript(
        "compare ORDERS --by prompt_version --baseline v2-example --top 3 --margin 1%
         compare ORDERS --by prompt_version --pair input_id --where record.prompt_version!='v1-prompt-only' --no-regression"
    ));
}

#[test]
fn compare_errors() {
    insta::assert_snapshot!(transcript(
        "compare ORDERS
         compare ORDERS --by prompt_version --baseline v2
         compare ORDERS --by prompt_version --margin 1
         compare ORDERS --by prompt_version --pair input_id --stratify model
         audit ORDERS -o day.json >
         compare day.json day.json --why"
    ));
}

#[test]
fn merge() {
    insta::assert_snapshot!(transcript(
        "audit ORDERS --shard 1/2 -o 1.json >
         audit ORDERS --shard 2/2 -o 2.json >
         audit sample-data/reference/orders.jsonl -o other.json >
         merge 1.json 2.json --top 2 --min-acceptance 25% -o day.json
         merge 1.json 1.json
         merge day.json day.json
         merge day.json other.json
         merge sample-data/order.schema.json"
    ));
}

#[test]
fn check() {
    insta::assert_snapshot!(transcript(
        r#"check -c label.json <<< {"label": "bug", "priority": 1}
           check -c label.json <<< {"label": "Bug", "priority": "2"}
           check -c label.json --feedback <<< {"label": "bug",}
           check -c label.json --format json <<< Sure!
           check -c absent.toml <<< {}
           check -c sample-data/product/tamis.toml --route invoices <<< {}"#
    ));
}
