//! Keeps some calls with a rejected answer and some without, in bounded memory.
//!
//! Those of lowest hash are kept, so the sample does not depend on the order in which calls arrive.

use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use jiff::Timestamp;
use twox_hash::XxHash3_64;

use super::fields::{self, Held, Path, Walker};
use super::{PerThread, Target, lock};
use crate::check::Layer;
use crate::json::Arena;
use crate::pipeline::{JudgedCall, Watcher};
use crate::record::Call;
use crate::tally::label;

/// The limits of each half of the sample.
const MOST_CALLS: usize = 10_000;
const MOST_BYTES: usize = 20 << 20;
/// What a field takes during the search, beyond its value.
const BYTES_A_FIELD: usize = 56;
const MOST_FINDINGS: usize = 32;
/// How many calls without a failure it is compared with, however rare it is.
const LEAST_CONTROLS: f64 = 2000.0;

#[derive(Default)]
pub struct CallSample {
    /// The accepted calls, and the others.
    halves: [Half; 2],
    walkers: PerThread<Walking>,
    /// Some call had more fields or findings than are kept.
    is_cut: AtomicBool,
    log: Option<String>,
}

/// A worker's walker, and its room for one call's fields.
#[derive(Default)]
struct Walking {
    walker: Walker,
    fields: Vec<(Path, usize)>,
    labels: String,
}

/// A call with its hash, so that the heap moves and reads little else.
type Ranked = (u64, Box<SampledCall>);

struct Half {
    /// No call is kept whose hash is this or more.
    ceiling: AtomicU64,
    /// With their bytes.
    kept: std::sync::Mutex<(BinaryHeap<Ranked>, usize)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SampledCall {
    hash: u64,
    /// The hash of the file's name, and the line.
    position: (u64, u64),
    pub version: String,
    pub route: Option<String>,
    pub time: Option<Timestamp>,
    pub answers: Vec<AnswerFindings>,
    /// The path of each value, and where that ends in `labels`.
    fields: Vec<(Path, usize)>,
    labels: String,
    /// The fields that repeat an answer.
    pub echoes: Vec<Path>,
    /// About how long it takes to read, and to judge.
    work: [usize; 2],
    bytes: usize,
}

/// The layer that rejected an answer, and the error, field and anonymous field of each finding.
pub type AnswerFindings = (Option<Layer>, Vec<(String, String, Option<String>)>);

/// A finished sample.
pub struct Calls {
    /// In the order of each log.
    pub all: Vec<SampledCall>,
    ceilings: [u64; 2],
    is_cut: bool,
}

impl Default for Half {
    fn default() -> Self {
        Half { ceiling: u64::MAX.into(), kept: Default::default() }
    }
}

impl Watcher for CallSample {
    fn needs(&self, column: &[&str]) -> bool {
        !column.iter().any(|name| fields::is_left_out(name))
    }

    fn wants<'a>(&self, _: &Call<'a>, _: &'a Arena) -> bool {
        true
    }

    fn watch<'a>(&self, judged: &JudgedCall<'_, 'a>, arena: &'a Arena) {
        let half = &self.halves[usize::from(judged.verdicts.iter().any(|verdict| verdict.layer.is_some()))];
        let position = (XxHash3_64::oneshot(judged.place.file.as_bytes()), judged.place.line);
        // A line may hold several records.
        let hash =
            XxHash3_64::oneshot_with_seed(position.0.wrapping_add(position.1), judged.call.record.source().as_bytes());
        if hash < half.ceiling.load(Relaxed) {
            half.keep(self.copy(judged, hash, position, arena).into());
        }
    }
}

impl CallSample {
    /// `log` names the version, when each is a log of its own.
    pub fn new(log: Option<&str>) -> Self {
        CallSample { log: log.map(Into::into), ..CallSample::default() }
    }

    /// The sample of both logs.
    pub fn merged(self, other: CallSample) -> CallSample {
        self.is_cut.fetch_or(other.is_cut.into_inner(), Relaxed);
        for (ours, theirs) in self.halves.iter().zip(other.halves) {
            ours.ceiling.fetch_min(theirs.ceiling.into_inner(), Relaxed);
            lock(&theirs.kept).0.drain().for_each(|(_, call)| ours.keep(call));
        }
        self
    }

    fn copy<'a>(&self, judged: &JudgedCall<'_, 'a>, hash: u64, position: (u64, u64), arena: &'a Arena) -> SampledCall {
        let Walking { walker, fields, labels } = &mut *self.walkers.own();
        let (mut echoes, mut bytes) = (Vec::new(), size_of::<SampledCall>());
        let mut is_whole = walker.walk(judged.call, arena, |path, held| match held {
            Held::Label(label) => {
                labels.push_str(label);
                fields.push((path.clone(), labels.len()));
                bytes += path.len();
            }
            Held::Answer => echoes.push(path.clone()),
        });
        let (fields, labels) = (Vec::from_iter(fields.drain(..)), labels.drain(..).as_str().to_owned());
        bytes += labels.len() + BYTES_A_FIELD * (fields.len() + echoes.len());
        let answers = judged.verdicts.iter().map(|verdict| {
            let mut findings = Vec::new();
            for finding in &verdict.findings {
                let copy = (finding.error.name().into(), finding.field.into(), finding.anonymous_field.map(Into::into));
                is_whole &= findings.len() < MOST_FINDINGS;
                if findings.len() < MOST_FINDINGS && !findings.contains(&copy) {
                    bytes += size_of_val(&copy) + finding.error.name().len() + 2 * finding.field.len();
                    findings.push(copy);
                }
            }
            bytes += size_of::<AnswerFindings>();
            (verdict.layer, findings)
        });
        let answers = answers.collect();
        if !is_whole {
            self.is_cut.store(true, Relaxed);
        }
        let version = self.log.clone().unwrap_or_else(|| label(judged.group.iter().copied()));
        let (route, time, bytes) = (judged.route.map(Into::into), judged.call.time, bytes + version.len());
        SampledCall {
            hash,
            position,
            version,
            route,
            time,
            answers,
            fields,
            labels,
            echoes,
            work: work(judged.call),
            bytes,
        }
    }

    pub(super) fn into_calls(self) -> Calls {
        let ceilings = self.halves.each_ref().map(|half| half.ceiling.load(Relaxed));
        let kept = self.halves.iter().zip(ceilings).flat_map(|(half, ceiling)| {
            std::mem::take(&mut lock(&half.kept).0)
                .into_iter()
                .map(|(_, call)| call)
                .filter(move |call| call.hash < ceiling)
        });
        let mut all: Vec<_> = kept.collect();
        all.sort_unstable_by(|a, b| a.position.cmp(&b.position).then_with(|| a.cmp(b)));
        Calls { all: all.into_iter().map(|call| *call).collect(), ceilings, is_cut: self.is_cut.into_inner() }
    }
}

/// A byte of an answer takes ten times as long as a byte of its record, and a key or a value sixteen times.
/// Of a row, only the columns that are needed are read again.
fn work(call: &Call<'_>) -> [usize; 2] {
    let reading =
        if call.record.source().is_empty() { 0 } else { call.record.source().len() + 16 * call.record.extent() };
    [reading, call.outcome.answers().iter().map(|answer| 10 * answer.text.map_or(0, str::len)).sum()]
}

impl Half {
    fn keep(&self, call: Box<SampledCall>) {
        let (calls, bytes) = &mut *lock(&self.kept);
        *bytes += call.bytes;
        calls.push((call.hash, call));
        while (calls.len() > MOST_CALLS || *bytes > MOST_BYTES)
            && let Some((_, highest)) = calls.pop()
        {
            *bytes -= highest.bytes;
            self.ceiling.fetch_min(highest.hash, Relaxed);
        }
    }
}

impl SampledCall {
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&Path, &str)> {
        let mut start = 0;
        self.fields.iter().map(move |(path, end)| (path, &self.labels[std::mem::replace(&mut start, *end)..*end]))
    }

    /// How many of its answers have the failure.
    pub(super) fn failed(&self, target: &Target) -> u64 {
        let has = |(layer, findings): &&AnswerFindings| {
            findings.iter().any(|(error, field, anonymous)| target.covers(*layer, error, field, anonymous.as_deref()))
        };
        self.answers.iter().filter(has).count() as u64
    }
}

impl Calls {
    /// The calls that could have the failure, by position, and whether each has. One that stopped at an earlier
    /// layer could not. Those that have not are all kept at one rate, whichever half they are from.
    pub(super) fn cases(&self, target: &Target, version: Option<&String>, ceiling: u64) -> Vec<(usize, bool)> {
        let case = |(index, call): (usize, &SampledCall)| {
            let reached = call.answers.iter().any(|(layer, _)| layer.is_none_or(|layer| layer >= target.name.layer));
            let is_comparable =
                reached && call.route == target.name.route && version.is_none_or(|version| *version == call.version);
            let failed = is_comparable.then(|| call.failed(target) > 0)?;
            (failed || call.hash < ceiling).then_some((index, failed))
        };
        self.all.iter().enumerate().filter_map(case).collect()
    }

    /// The hash under which calls without the failure are compared with those that have it. More than a few of them for
    /// each failure add nothing but time.
    pub(super) fn control_ceiling(&self, target: &Target) -> u64 {
        let failures = target.failed as f64 * self.ceilings[1] as f64 / u64::MAX as f64;
        let share = (LEAST_CONTROLS + 4.0 * failures) / target.responses.saturating_sub(target.failed) as f64;
        self.lower_ceiling().min((share * u64::MAX as f64) as u64)
    }

    /// How many more calls of the log a case without the failure stands for than one with it.
    pub fn control_weight(&self, ceiling: u64) -> f64 {
        self.ceilings[1] as f64 / ceiling as f64
    }

    /// How many calls of the log `call` stands for.
    pub fn weight(&self, call: &SampledCall) -> f64 {
        u64::MAX as f64 / self.ceilings[usize::from(call.answers.iter().any(|(layer, _)| layer.is_some()))] as f64
    }

    /// Whether every call was kept, and all of it.
    pub fn is_whole(&self) -> bool {
        self.lower_ceiling() == u64::MAX && !self.is_cut
    }

    /// Whether reading the calls is at most half of an audit, so that it can be done again within twice the time.
    pub fn are_quick_to_read(&self) -> bool {
        let total = |stage: usize| self.all.iter().map(|call| self.weight(call) * call.work[stage] as f64).sum::<f64>();
        total(0) <= total(1)
    }

    fn lower_ceiling(&self) -> u64 {
        self.ceilings[0].min(self.ceilings[1])
    }
}
