//! The tables of comparisons. A sheet holds the rows of all candidates; the other media take one at a time.

use std::borrow::Cow;

use super::Medium::{Page, Sheet, Terminal};
use super::audit::MULTIPLIED;
use super::{Cell, FIELD, LAYER, POINTS, Room, Table, Tabulator, Topic};
use crate::analysis::{Change, Comparison, Report, Stratum, Trend, words};

/// One row for each candidate.
pub fn candidates(all: &[Comparison], room: Room) -> Option<Table<'_>> {
    Tabulator::first("Comparison", all, room)
        .column("Candidate", |row| Cell::name(&row.candidate))
        .column("Baseline", |row| Cell::name(&row.baseline))
        .column("Verdict", |row| Cell::Trend(row.verdict, row.verdict.name().into()))
        .column("Failure change (points)", |row| Cell::Difference(row.deciding()))
        .detail("Interval level", |row| Cell::Percent(row.level))
        .detail("Before adjustment", |row| row.adjusted.as_ref().map(|_| Cell::Points(row.range.difference)))
        .column("Gate", |row| row.gate.map(|gate| Cell::text(gate.name())))
        .explain("Failure change (points)", POINTS)
        .explain("Gate", "Gate: whether the candidate met the pass mark that was set for this run.")
        .detail("Baseline responses", |row| row.before.responses)
        .detail("Baseline acceptance", |row| Cell::Percent(row.before.acceptance.rate))
        .detail("Candidate responses", |row| row.after.responses)
        .detail("Candidate acceptance", |row| Cell::Percent(row.after.acceptance.rate))
        .detail("Change after retries", |row| row.finally.map(Cell::Difference))
        .detail("Pairs", |row| row.paired.as_ref().map(|paired| paired.pairs))
        .detail("Fixed", |row| row.paired.as_ref().map(|paired| paired.fixed))
        .detail("Broken", |row| row.paired.as_ref().map(|paired| paired.broken))
        .detail("Unmatched", |row| row.paired.as_ref().map(|paired| paired.unmatched))
        .detail("Paired p", |row| row.paired.as_ref().map(|paired| Cell::Probability(paired.p)))
        .detail("Responses needed", |row| row.responses_needed)
        .finish()
}

/// The tables that explain the verdicts of `all`, which are some of the report's comparisons.
pub fn of_comparisons<'a>(report: &'a Report, all: &'a [Comparison], room: Room) -> Vec<Table<'a>> {
    let (compared, pairs) = (Compared { all, room: room.at_most(MULTIPLIED) }, Compared { all, room }.pairs());
    let all = [compared.layers(), compared.strata(), compared.changes(report), compared.unanswered(), pairs];
    all.into_iter().flatten().collect()
}

#[derive(Clone, Copy)]
struct Compared<'a> {
    all: &'a [Comparison],
    room: Room,
}

const SIDES: [Cow<'_, str>; 2] = [Cow::Borrowed("Before"), Cow::Borrowed("After")];

/// The failed responses of one side, and those that they are a share of.
type Failed = [u64; 2];

impl<'a> Compared<'a> {
    fn each<T, I: IntoIterator<Item = T>>(
        self,
        rows: impl Fn(&'a Comparison) -> I,
    ) -> impl Iterator<Item = (&'a Comparison, T)> {
        self.all.iter().flat_map(move |comparison| rows(comparison).into_iter().map(move |row| (comparison, row)))
    }

    fn layers(self) -> Option<Table<'a>> {
        let all = self.each(|comparison| {
            let layers = comparison.layers.iter().map(|row| {
                let sides =
                    [[row.baseline_failed, row.baseline_checked], [row.candidate_failed, row.candidate_checked]];
                (Cell::Layer(row.layer), sides)
            });
            let sides = [comparison.before, comparison.after]
                .map(|side| [side.responses.saturating_sub(side.accepted), side.responses]);
            layers.chain([(Cell::text("any layer"), sides)])
        });
        let rows = named(Tabulator::first("Layers compared", all, Room { rows: MULTIPLIED, ..self.room }));
        self.sides(rows.column("Failed at", |(_, row)| row.0.clone()), self.names(), |(_, row)| row.1)
            .explain("Failed at", LAYER)
            .finish()
    }

    fn strata(self) -> Option<Table<'a>> {
        let all = self.each(|comparison| comparison.adjusted.iter().flat_map(|adjusted| &adjusted.strata));
        let size = |(_, row): &(_, &Stratum)| -((row.baseline_responses + row.candidate_responses) as f64);
        let title = format!("Failed, by {}", self.all.first()?.adjusted.as_ref()?.field);
        let rows = named(Tabulator::top("Like for like", all, ("largest", size), self.room));
        self.sides(rows.column(title, |(_, row)| Cell::value(row.value.as_deref())), self.names(), |(_, row)| {
            [[row.baseline_failed, row.baseline_responses], [row.candidate_failed, row.candidate_responses]]
        })
        .finish()
    }

    fn changes(self, report: &'a Report) -> Option<Table<'a>> {
        let all = self.each(|comparison| &comparison.changes);
        let has_moved = |row: &Change| row.significant || words::change(row.baseline_rate, row.candidate_rate) != 0.0;
        let all = all.filter(|(_, row)| self.room.medium > Terminal || has_moved(row));
        let rows = named(Tabulator::first("What moved", all, self.room))
            .failure_name(|(_, row)| &row.name)
            .extra("Layer", |(_, row)| Cell::Layer(row.name.layer))
            .about("open a row for its cure and examples")
            .explain("Field", FIELD);
        let sides = |&(_, row): &(_, &Change)| {
            [[row.baseline_responses, row.baseline_checked], [row.candidate_responses, row.candidate_checked]]
        };
        self.sides(rows, SIDES, sides)
            .explain(
                "Before",
                "Before and after: the responses with the failure, of those that got as far as its layer.",
            )
            .detail("Corrected p", |(_, row)| Cell::Probability(row.p))
            .column("Movement", |(_, row)| Cell::Trend(row.trend(), row.describe().into()))
            .topic(|(_, row)| report.failures.iter().find(|failure| row.is_of(failure)).map(Topic::Failure))
            .finish()
    }

    fn unanswered(self) -> Option<Table<'a>> {
        named(Tabulator::first("Calls with no verdict", self.each(|comparison| &comparison.unanswered), self.room))
            .about("they are in no rate above")
            .column("No verdict", |(_, row)| Cell::text(row.kind.replace('_', " ")))
            .column("Calls before", |(_, row)| row.baseline_records)
            .column("Share", |(_, row)| Cell::Percent(row.baseline_rate))
            .column("Calls after", |(_, row)| row.candidate_records)
            .column("Share", |(_, row)| Cell::Percent(row.candidate_rate))
            .detail("Corrected p", |(_, row)| Cell::Probability(row.p))
            .column("Movement", |(_, row)| Cell::Trend(row.trend(), row.describe().into()))
            .explain("Share", "Share: of all the calls of that version.")
            .finish()
    }

    /// The inputs that changed sides, the broken first. A short format has only those.
    fn pairs(self) -> Option<Table<'a>> {
        let has_fixed = self.room.medium >= Page;
        let all = self.each(|comparison| {
            comparison.paired.iter().flat_map(move |paired| {
                // Those with an example come first.
                let how = |id: &String| paired.broken_examples.iter().find(|input| input.id == *id);
                let shown = paired.broken_examples.iter().map(|input| (&input.id, Trend::Worse, Some(input)));
                let rest =
                    paired.broken_ids.iter().filter(move |id| how(id).is_none()).map(|id| (id, Trend::Worse, None));
                let fixed = paired.fixed_ids.iter().filter(move |_| has_fixed).map(|id| (id, Trend::Better, None));
                shown.chain(rest).chain(fixed)
            })
        });
        let outcome = |trend| Cell::Trend(trend, if trend == Trend::Worse { "broken" } else { "fixed" }.into());
        named(Tabulator::first(if has_fixed { "Broken and fixed" } else { "Broken" }, all, self.room))
            .about("open a broken input for its response")
            .column(&self.all.first()?.paired.as_ref()?.field, |&(_, (id, ..))| Cell::name(id))
            .column("Outcome", |&(_, (_, trend, _))| outcome(trend))
            .column("Error", |(_, (.., how))| how.map(|how| Cell::name(&how.name.error)))
            .column("Field", |(_, (.., how))| how.map(|how| Cell::name(&how.name.field)))
            .column("At", |(_, (.., how))| how.map(|how| Cell::Place(&how.example.at)))
            .detail("Message", |(_, (.., how))| how.map(|how| Cell::Message(&how.example.message)))
            .detail("Excerpt", |(_, (.., how))| how.and_then(|how| how.example.excerpt.as_ref()).map(Cell::Excerpt))
            .explain(
                "Outcome",
                "Outcome: an input is broken if it fails more often than before, and fixed if less often.",
            )
            .topic(|(_, (.., how))| how.map(Topic::Input))
            .finish()
    }

    /// Headings for the two sides: their names, where all rows have the same.
    fn names(self) -> [Cow<'a, str>; 2] {
        let [only] = self.all else { return SIDES };
        [&only.baseline, &only.candidate].map(|name| crate::text::tail(name, 18))
    }

    /// A column for the baseline, one for the candidate, and the change. A side that nothing reached has no rate.
    fn sides<T>(
        self,
        rows: Tabulator<'a, T>,
        names: [Cow<'a, str>; 2],
        of: impl Fn(&T) -> [Failed; 2],
    ) -> Tabulator<'a, T> {
        let rate = |[failed, all]: Failed| (all > 0).then(|| failed as f64 / all as f64);
        let side = |side: Failed| rate(side).map(|rate| Cell::Fraction(rate, side));
        let change = |row: &T| {
            let [before, after] = of(row).map(rate);
            let (before, after) = (before?, after?);
            Some(Cell::Points(if self.room.medium == Sheet { after - before } else { words::change(before, after) }))
        };
        let [baseline, candidate] = names;
        rows.column(baseline, |row| side(of(row)[0]))
            .column(candidate, |row| side(of(row)[1]))
            .column(if self.room.medium == Terminal { "Points" } else { "Change (points)" }, change)
            .explain("Change (points)", POINTS)
    }
}

/// In a sheet, which holds all candidates, each row begins with its candidate.
fn named<'a, T>(rows: Tabulator<'a, (&'a Comparison, T)>) -> Tabulator<'a, (&'a Comparison, T)> {
    rows.detail("Candidate", |(comparison, _)| Cell::name(&comparison.candidate))
}
