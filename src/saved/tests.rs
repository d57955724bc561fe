//! From responses whose verdicts are given to their report, saved and read back.

use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::Value;

use super::Saved;
use crate::analysis::*;
use crate::check::{Cause, Finding, Kind, Layer, Verdict};
use crate::input::Place;
use crate::record::{Answer, Call, Outcome, Reason};
use crate::tally::{Counter, Observation, Records, Tracking};

#[derive(Clone, Debug, Default)]
struct Record {
    line: u64,
    group: Option<String>,
    hour: Option<i64>,
    text: String,
    /// The field of each finding, and whether the model invented its last key.
    faults: Vec<(String, bool)>,
    /// 1 for unreadable, 2 for no output, 3 for skipped.
    no_response: u8,
    unit: Option<String>,
    attempt: Option<String>,
}

fn record(group: &str, fails: bool) -> Record {
    let faults = if fails { vec![("$.a".into(), false)] } else { Vec::new() };
    Record { group: Some(group.into()), faults, ..Record::default() }
}

fn by_version() -> Tracking {
    Tracking { by: vec!["v".into()], ..Tracking::default() }
}

fn tally<'a, 't>(tracking: &'t Tracking, records: impl IntoIterator<Item = &'a Record>) -> Counter<'t> {
    let mut tally = Counter::new(tracking);
    for record in records {
        let place = Place { file: "log", line: record.line };
        let answers = [Answer { text: Some(&record.text), ..Answer::default() }];
        let outcome = match record.no_response {
            1 => {
                tally.unreadable(place, "torn");
                continue;
            }
            2 => Outcome::NoOutput(Reason::Redacted),
            3 => Outcome::Skipped(Reason::Unwanted),
            _ => Outcome::Answered(&answers),
        };
        let time = record.hour.map(|hour| Timestamp::from_second(hour * 3600 + 5).unwrap());
        let call =
            Call { field: "response", id: record.unit.as_deref(), time, output_tokens: Some(7), ..Call::of(outcome) };
        let (group, unit) = ([record.group.as_deref()], record.unit.as_deref());
        let cost = format!("0.{}", record.text);
        let amount = [record.hour.map(|_| &*cost)];
        let seen = Observation {
            place,
            call: &call,
            route: None,
            route_id: None,
            group: &group[..tracking.by.len()],
            pair: unit.filter(|_| tracking.pair.is_some()),
            stratum: unit,
            request: unit,
            attempt: record.attempt.as_deref(),
            amounts: &amount[..tracking.sums.len()],
            kept: &[],
            syntax_only: false,
        };
        tally.record(&seen).unwrap();
        if record.no_response == 0 {
            let findings = record.faults.iter().map(|(field, invented)| Finding {
                error: Cause::Kind(Kind::ExtraField),
                field,
                value: Some(&record.text),
                anonymous_field: invented.then_some("$.*"),
                ..Finding::default()
            });
            let mut verdict = Verdict { findings: findings.collect(), ..Verdict::default() };
            verdict.layer = verdict.findings.first().map(|_| Layer::Schema);
            if verdict.findings.len() == 2 {
                verdict.accepted_without.insert(Kind::CodeFence);
            }
            tally.response(&seen, 0, &answers[0], &verdict, || verdict.clone()).unwrap();
        }
    }
    tally
}

fn audit(tracking: &Tracking, Counter { tally, ledger, .. }: Counter<'_>) -> Counted {
    Counted {
        tally,
        ledger,
        tracking: tracking.clone(),
        layers: vec![Layer::Syntax, Layer::Schema],
        ..Counted::default()
    }
}

fn report(tracking: &Tracking, records: &[Record]) -> Report {
    Report::new(audit(tracking, tally(tracking, records)))
}

fn reopened(report: &Report) -> anyhow::Result<(String, Saved)> {
    Ok(("report".into(), Saved::read(&serde_json::to_vec(report)?[..])?))
}

/// A seeded coin that lands true with the given chance.
fn coin() -> impl FnMut(f64) -> bool {
    let mut tosses = 0_u64;
    move |chance| {
        tosses += 1;
        (twox_hash::XxHash3_64::oneshot(&tosses.to_le_bytes()) as f64) < chance * u64::MAX as f64
    }
}

/// Records, many to a line, each with the part that it falls in. Invented keys are about as many as a row may cover.
fn split_logs() -> impl Strategy<Value = Vec<(Record, usize)>> {
    let fault = prop_oneof![
        (0..3_u8).prop_map(|key| (format!("$.known{key}"), false)),
        (0..70_u8).prop_map(|key| (format!("$.invented{key}"), true)),
        (0..70_u8).prop_map(|key| (format!("$.a.a.a.a.deep{key}"), false)),
    ];
    let (group, hour) = (prop::option::of(0..3_u8), prop::option::of(0..30_i64));
    let parts = (group, hour, 0..20_u8, prop::collection::vec(fault, 0..4), 0..20_u8, (0..40_u8, 1..4_u8), 0..4_usize);
    prop::collection::vec(parts, 0..300).prop_map(|records| {
        let numbered = (1..).map(|n| 1 + n / 40).zip(records).map(
            |(line, (group, hour, text, faults, no_response, (unit, attempt), part))| {
                let (group, text) = (group.map(|group| format!("v{group}")), text.to_string());
                let (unit, attempt) = (Some(unit.to_string()), Some(attempt.to_string()));
                (
                    Record {
                        line,
                        group,
                        hour,
                        text,
                        faults,
                        no_response: if no_response < 4 { no_response } else { 0 },
                        unit,
                        attempt,
                    },
                    part,
                )
            },
        );
        numbered.collect()
    })
}

fn part(log: &[(Record, usize)], number: usize) -> Vec<Record> {
    log.iter().rev().filter(|record| record.1 == number).map(|record| record.0.clone()).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn saved_parts_add_up_to_the_whole(log in split_logs(), grouped: bool, no_text: bool) {
        let tracking = Tracking { no_text, sums: vec!["cost".into()], ..if grouped { by_version() } else { Tracking::default() } };
        let whole = report(&tracking, &log.iter().map(|record| record.0.clone()).collect::<Vec<_>>());
        let parts = [2, 0, 3, 1].map(|number| report(&tracking, &part(&log, number)));
        let sum = |parts: &[Report]| Saved::sum(parts.iter().map(reopened)).unwrap().into_report();
        prop_assert_eq!(&sum(&parts), &whole);
        prop_assert_eq!(&sum(&[sum(&parts[2..]), sum(&parts[..2])]), &whole);
        let Records { read, answered, unreadable, provider_error, no_output, skipped } = whole.totals.counts.records;
        prop_assert_eq!([read, answered + unreadable + provider_error + no_output + skipped], [log.len() as u64; 2]);
    }

    #[test]
    fn pairs_strata_and_retries_ignore_the_split(log in split_logs(), paired: bool, retried: bool) {
        let field = |wanted: bool| wanted.then(|| "unit".to_owned());
        let tracking = Tracking { pair: field(paired), stratify: field(!paired), request_id: field(retried), ..by_version() };
        let mut sum = Counter::new(&tracking);
        for number in [2, 0, 3, 1] {
            sum.merge(tally(&tracking, &part(&log, number))).unwrap();
        }
        let compared = |tally| Report::comparing(audit(&tracking, tally), &CompareSettings::default()).ok();
        prop_assert_eq!(compared(sum), compared(tally(&tracking, log.iter().map(|record| &record.0))));
    }
}

#[test]
fn no_edit_of_a_report_makes_a_panic() {
    fn leaves(value: &Value, at: String, found: &mut Vec<String>) {
        match value {
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(n, item)| leaves(item, format!("{at}/{n}"), found))
            }
            Value::Object(members) => members.iter().for_each(|(key, item)| leaves(item, format!("{at}/{key}"), found)),
            _ => {}
        }
        found.push(at);
    }
    let tracking = Tracking { request_id: Some("unit".into()), stratify: Some("unit".into()), ..by_version() };
    let records = [("a", true), ("a", false), ("b", true)].map(|(group, fails)| Record {
        hour: Some(fails.into()),
        text: "{}".into(),
        faults: if fails { vec![("$.x".into(), true)] } else { Vec::new() },
        ..record(group, false)
    });
    let saved = Report::comparing(audit(&tracking, tally(&tracking, &records)), &CompareSettings::default()).unwrap();
    let (saved, mut pointers, mut refused) = (serde_json::to_value(saved).unwrap(), Vec::new(), 0);
    leaves(&saved, String::new(), &mut pointers);
    for pointer in &pointers {
        for edit in [0.into(), 99.into(), u64::MAX.into(), (-1e300).into(), "facts".into(), Value::Array(Vec::new())] {
            let mut edited = saved.clone();
            *edited.pointer_mut(pointer).unwrap() = edit;
            match Saved::read(edited.to_string().as_bytes()) {
                Ok(opened) => {
                    let opened = opened.into_report();
                    assert_eq!((opened.totals.responses, opened.totals.accepted), (3, 1), "{pointer}");
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > pointers.len());
}

#[test]
fn invented_keys_and_long_paths_stay_few() {
    let faults = |n: u32| {
        let path: String = (0..17).map(|bit| if n >> bit & 1 == 0 { ".left" } else { ".right" }).collect();
        vec![(format!("$.key{n}"), true), (format!("$.other{n}"), true), (format!("${path}"), false)]
    };
    let records: Vec<_> = (0..5000).map(|n| Record { faults: faults(n), ..Record::default() }).collect();
    let failures = report(&Tracking::default(), &records).failures;
    assert_eq!(
        (&*failures[0].name.field, failures[0].counts.responses, failures[0].counts.occurrences),
        ("$.*", 5000, 10_000)
    );
    assert_eq!(failures.len(), 1 + 16);
    assert_eq!(failures[1].name.field, "$.left.left.left.left..*");
}

#[test]
fn a_few_invented_keys_keep_their_names() {
    let with = |keys: &[&str]| Record {
        faults: keys.iter().map(|key| (key.to_string(), true)).collect(),
        ..Record::default()
    };
    let report = report(&Tracking::default(), &[with(&["$.a"]), with(&["$.a", "$.b"])]);
    let rows = |rows: &[Failure]| {
        rows.iter().map(|row| (row.name.field.clone(), row.counts.responses, row.counts.sole_cause)).collect::<Vec<_>>()
    };
    assert_eq!(rows(&report.failures), [("$.a".into(), 2, 1), ("$.b".into(), 1, 0)]);
    assert_eq!(rows(&report.folds), [("$.*".into(), 2, 2)]);
}

#[test]
fn too_many_hours_become_days_in_any_split() {
    let records: Vec<_> =
        (0..3000).map(|hour| Record { hour: Some(hour - 100), ..record("a", hour % 5 == 0) }).collect();
    let whole = report(&by_version(), &records);
    let time = whole.time.as_ref().unwrap();
    assert_eq!((time.step_hours, time.periods.len()), (24, 126));
    for cut in [1500, 2700] {
        let parts = [&records[cut..], &records[..cut]].map(|part| reopened(&report(&by_version(), part)));
        assert_eq!(Saved::sum(parts).unwrap().into_report(), whole);
    }
}

fn day(coin: &mut impl FnMut(f64) -> bool, failure_rate: impl Fn(i64) -> f64) -> Timeline {
    let hours = (0..24 * 100).map(|n| n % 24);
    let records: Vec<_> =
        hours.map(|hour| Record { hour: Some(hour), ..record("a", coin(failure_rate(hour))) }).collect();
    report(&Tracking::default(), &records).time.unwrap()
}

#[test]
fn a_shift_is_named_with_its_hours() {
    let hours = |shift: Shift| (shift.at.as_second() / 3600, shift.until.map(|until| until.as_second() / 3600));
    let lasting = day(&mut coin(), |hour| if hour >= 14 { 0.4 } else { 0.05 }).shift.unwrap();
    assert_eq!(lasting.error, "extra_field");
    assert_eq!(hours(lasting), (14, None));
    let passing = day(&mut coin(), |hour| if (5..8).contains(&hour) { 0.5 } else { 0.05 }).shift.unwrap();
    assert_eq!(hours(passing), (5, Some(8)));
}

#[test]
fn a_steady_log_names_no_shift() {
    let mut coin = coin();
    for rate in [0.0, 0.002, 0.1, 0.5, 1.0].repeat(10) {
        assert_eq!(day(&mut coin, |_| rate).shift, None);
    }
}

#[test]
fn a_stray_date_does_not_squash_the_chart() {
    let hours = (0..240).map(|n| 500_000 + n % 24).chain([0]);
    let records: Vec<_> = hours.map(|hour| Record { hour: Some(hour), ..Record::default() }).collect();
    let steps = report(&Tracking::default(), &records).time.unwrap().condensed(24);
    assert_eq!(steps.iter().filter(|step| step.1.is_some()).count(), 24);
}

#[test]
fn many_candidates_together_are_unclear_nineteen_times_in_twenty() {
    let mut coin = coin();
    let mut alarm = || {
        let records: Vec<_> = (0..300).map(|n| record(&(n % 5).to_string(), coin(0.2))).collect();
        let report =
            Report::comparing(audit(&by_version(), tally(&by_version(), &records)), &CompareSettings::default());
        report.unwrap().comparisons.iter().any(|comparison| comparison.verdict != Trend::Unclear)
    };
    // 5% of 400, and two standard errors.
    assert!((1..29).contains(&(0..400).filter(|_| alarm()).count()));
}
