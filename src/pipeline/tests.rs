use std::num::NonZero;

use proptest::prelude::*;

use super::*;
use crate::analysis::Report;
use crate::check::Kinds;
use crate::contract::Contract;
use crate::input::{self, Place};
use crate::json::Arena;
use crate::record::{Call, Locations};
use crate::saved::Saved;
use crate::tally::Tracking;
use crate::testing::seeded;

/// A record, whole or torn, laid out in one of several ways, and what follows it.
fn piece() -> impl Strategy<Value = Vec<u8>> {
    let answer =
        prop::sample::select(vec![r#"{"a": "é"}"#, "{\"a\": 1,}", "```json\n[1]\n```", "", "{\"a\": [{\"b\": 1}"]);
    let gap = prop::sample::select(vec![
        &b"\n"[..],
        b"\n",
        b"\r\n",
        b"",
        b",\n  ",
        b",",
        b"\0\0",
        b"\n\n",
        b"\xff\n",
        b"]\n[",
    ]);
    (0..1000, answer, 0..5, any::<bool>(), prop::option::weighted(0.3, any::<(bool, prop::sample::Index)>()), gap).prop_map(
        |(id, answer, shape, pretty, tear, gap)| {
            let record = match shape {
                0 => serde_json::json!({"id": id, "error": {"message": "busy"}}),
                1 => serde_json::json!({"id": id, "choices": [{"message": {"content": answer}}, {"message": {"content": "1"}}]}),
                2 => serde_json::json!({"id": id, "note": "no call"}),
                _ => serde_json::json!({"id": id, "v": id % 3, "response": answer}),
            };
            let text = if pretty { format!("{record:#}") } else { record.to_string() }.into_bytes();
            let kept = match tear {
                Some((true, at)) => &text[..at.index(text.len())],
                Some((false, at)) => &text[at.index(text.len())..],
                None => &text,
            };
            [kept, gap].concat()
        },
    )
}

/// Lists what it is shown.
#[derive(Default)]
struct Lister(Vec<String>);

impl Visitor for Lister {
    type Block = Vec<String>;

    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], _: &'a Arena) -> anyhow::Result<()> {
        self.0.extend(calls.iter().map(|(place, call)| format!("{place:?} {}", call.record)));
        Ok(())
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.0.push(format!("{place:?} {reason}"));
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        Ok(std::mem::take(&mut self.0))
    }
}

fn read(folder: &std::path::Path, threads: usize, block_bytes: usize) -> (Vec<String>, Report) {
    let mut scan = Scan::new(input::discover(&[folder.into()], &[]).unwrap().sources, Locations::default());
    (scan.threads, scan.block_bytes) = (NonZero::new(threads).unwrap(), block_bytes);
    let mut listed = Vec::new();
    let mut append = |block| {
        listed.extend(block);
        Ok(())
    };
    scan.visit(Lister::default, Some(&mut append)).unwrap();
    let tracking = Tracking { by: vec!["v".into()], ..Tracking::default() };
    (listed, Report::new(audit(&scan, &Contract::syntax_only(Kinds::default()), tracking, None, None).unwrap()))
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn threads_and_blocks_change_nothing_and_every_record_is_counted_once(
        files in prop::collection::vec((prop::collection::vec(piece(), 0..16), any::<bool>()), 1..4),
        threads in 1..6_usize,
        block_bytes in 1..300_usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("sound"), r#"{"v": 0, "response": "1"}"#).unwrap();
        for (index, (pieces, compressed)) in files.iter().enumerate() {
            let text = [b"\n".to_vec(), pieces.concat()].concat();
            let content = if *compressed { zstd::encode_all(&text[..], 1).unwrap() } else { text };
            std::fs::write(folder.path().join(index.to_string()), content).unwrap();
        }
        let (listed, report) = read(folder.path(), 1, 1 << 20);
        let (listed_again, report_again) = read(folder.path(), threads, block_bytes);
        prop_assert_eq!(&listed, &listed_again);
        prop_assert_eq!(serde_json::to_value(&report).unwrap(), serde_json::to_value(&report_again).unwrap());

        let counts = report.totals.counts.records;
        prop_assert_eq!(counts.read, listed.len() as u64);
        prop_assert_eq!(counts.read, counts.answered + counts.unreadable + counts.provider_error + counts.no_output + counts.skipped);
    }
}

fn parquet(rows: usize) -> Vec<u8> {
    let answers =
        arrow::array::StringArray::from_iter_values((0..rows).map(|row| format!("[{row}{}", &"]"[..row % 2])));
    let batch = arrow::array::RecordBatch::try_from_iter([("response", std::sync::Arc::new(answers) as _)]).unwrap();
    let properties = parquet::file::properties::WriterProperties::builder().set_max_row_group_row_count(Some(3));
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn saved(folder: &std::path::Path, shard: input::Shard, block_bytes: usize) -> String {
    let mut scan = Scan::new(input::discover(&[folder.into()], &[]).unwrap().sources, Locations::default());
    scan.block_bytes = block_bytes;
    scan.narrow(shard).unwrap();
    let tracking = Tracking { by: vec!["v".into()], sums: vec!["v".into()], ..Tracking::default() };
    let audit = audit(&scan, &Contract::syntax_only(Kinds::default()), tracking, None, None).unwrap();
    serde_json::to_string(&Report::new(audit)).unwrap()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_sharding_merges_to_the_whole_in_any_order_and_nesting(
        files in prop::collection::vec((prop::collection::vec(piece(), 0..16), 0..4), 1..4),
        of in 2..9_u32,
        block_bytes in 1..300_usize,
        picks: [prop::sample::Index; 16],
    ) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("sound"), r#"{"v": 0, "response": "1"}"#).unwrap();
        for (index, (pieces, kind)) in files.iter().enumerate() {
            let content = match kind {
                0 => zstd::encode_all(&pieces.concat()[..], 1).unwrap(),
                1 => parquet(pieces.len()),
                _ => pieces.concat(),
            };
            std::fs::write(folder.path().join(index.to_string()), content).unwrap();
        }
        let mut reports: Vec<_> = (1..=of).map(|number| saved(folder.path(), input::Shard { number, of }, block_bytes)).collect();
        for pair in picks.chunks(2).take(of as usize - 1) {
            let parts = pair.iter().map(|pick| reports.swap_remove(pick.index(reports.len())));
            let sum = Saved::sum(parts.map(|text| Ok((String::new(), Saved::read(text.as_bytes())?)))).unwrap();
            reports.push(serde_json::to_string(&sum.into_report()).unwrap());
        }
        prop_assert_eq!(reports, [saved(folder.path(), input::Shard { number: 1, of: 1 }, 1 << 20)]);
    }
}
