//! No damage costs the sound records around it in silence, and where blocks are cut changes no count.

#![no_main]

use std::num::NonZero;
use std::sync::LazyLock;

use tamis::{Audit, Contract, Error, Input, Merge, Report};

const SOUND: u64 = 24;

static CONTRACT: LazyLock<Contract> = LazyLock::new(|| Contract::from_schema(r#"{"const": 7}"#).unwrap());

libfuzzer_sys::fuzz_target!(|damage: &[u8]| {
    let Some((&shape, damage)) = damage.split_first() else { return };
    let (open, between, close) =
        [("", "\n", "\n"), ("[\n  ", ",\n  ", "\n]"), ("[", ", ", "]")][usize::from(shape) % 3];
    let records = |from: u64| {
        let record = |number| format!(r#"{{"id": "r{number}", "model": "small", "response": "7"}}"#);
        Vec::from_iter((from..from + SOUND).map(record)).join(between)
    };
    let (before, after) = (format!("{open}{}{between}", records(0)), format!("{between}{}{close}", records(SOUND)));
    let log = [before.as_bytes(), damage, after.as_bytes()].concat();

    let Ok(whole) = audit(&log, None) else { return };
    assert!(whole.accepted >= 2 * SOUND, "{} of {} are left", whole.accepted, 2 * SOUND);

    // Shards of a small log are read in small blocks.
    let shards = ["1/2", "2/2"].map(|shard| Input::report(shard, audit(&log, Some(shard)).unwrap().json()));
    let merged = Merge::new(shards).run().unwrap();
    assert_eq!(
        (merged.responses, merged.accepted, merged.unreadable),
        (whole.responses, whole.accepted, whole.unreadable)
    );
});

fn audit(log: &[u8], shard: Option<&str>) -> Result<Report, Error> {
    let mut audit = Audit::new([Input::bytes("log", log)]);
    audit.read.threads = NonZero::new(1);
    audit.shard = shard.map(|shard| shard.parse().unwrap());
    audit.run(&CONTRACT)
}
