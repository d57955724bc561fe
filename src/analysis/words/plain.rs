//! The first sentences of a page or a workbook, for someone who has never run tamis. They name no option and no layout.

use super::{count, counted, counted_each, list, percent};
use crate::analysis::{Comparison, Failure, Group, Rate, Report, RouteRow, Slice, Trend};
use crate::check::Layer;
use crate::record::Reason;

impl Report {
    /// What was audited: `week.jsonl, 19 to 25 October 2026`.
    pub fn subject(&self) -> String {
        self.dates().map_or_else(|| self.source(), |dates| format!("{}, {dates}", self.source()))
    }

    fn dates(&self) -> Option<String> {
        // Periods longer than a day do not show on which day the log ends.
        let periods = &self.time.as_ref().filter(|time| time.step_hours <= 24)?.periods;
        let (first, last) = (periods.first()?.start, periods.last()?.start);
        let same = |format| first.strftime(format).to_string() == last.strftime(format).to_string();
        let from = match () {
            _ if same("%F") => "",
            _ if same("%Y-%m") => "%-d to ",
            _ if same("%Y") => "%-d %B to ",
            _ => "%-d %B %Y to ",
        };
        Some(format!("{}{}", first.strftime(from), last.strftime("%-d %B %Y")))
    }

    /// How many responses were usable, who fared worst, what changed, and what the figures leave out.
    pub fn opening(&self) -> Vec<String> {
        let routes = self.routes.iter().filter_map(|route| Some((route.name.clone(), route.totals.acceptance?)));
        let groups =
            self.groups_beside_routes().iter().filter_map(|group| Some((group.name(), group.totals.acceptance?)));
        let by = list(self.by.iter().map(|field| format!("`{field}`")), usize::MAX);
        let sentences = [self.usable_sentence(), spread("route (the kind of task)", routes), spread(&by, groups)]
            .into_iter()
            .flatten();
        sentences.chain(self.findings()).chain(self.limits()).collect()
    }

    fn usable_sentence(&self) -> Option<String> {
        let (responses, rate) = (
            counted(self.totals.responses, "response"),
            percent(self.totals.acceptance.filter(|_| !self.totals.counts.nothing_checked())?.rate),
        );
        let were = |number: u64| format!("{} {}", count(number), if number == 1 { "was" } else { "were" });
        let (usable, rejected) = (were(self.totals.accepted), were(self.totals.rejected()));
        Some(format!(
            "Of {responses} from the language model, {usable} usable ({rate}) and {rejected} rejected. Usable, or \
             accepted, means that a response passed every check that was set."
        ))
    }

    /// What the figures let through or leave out.
    pub fn limits(&self) -> Vec<String> {
        let skipped = |is: fn(Reason) -> bool| {
            let rows = self.set_aside.iter().filter(|row| Reason::from_text(&row.reason).is_some_and(is));
            rows.map(|row| row.records).sum::<u64>()
        };
        let [unjudged, prose, filtered] =
            [Reason::is_unjudged, |it| it == Reason::Prose, Reason::is_filter].map(skipped);
        let records = self.totals.counts.records;
        let other = records.skipped.saturating_sub(unjudged + prose + filtered);
        let parts = counted_each(&[
            (records.provider_error, "call", " that failed at the provider"),
            (records.no_output, "call", " with no response in the log"),
            (records.unreadable, "damaged record", ""),
            (unjudged, "call", " for which no checks were set"),
            (prose, "turn", " in which the model wrote plain text and called no tool"),
            (filtered, "record", " outside the chosen period or filter"),
            (other, "other record", " with nothing to check"),
        ]);
        let left_out = (!parts.is_empty()).then(|| format!("These figures leave out {parts}."));
        let partial = self.totals.layers.iter().filter_map(|row| {
            let routes = self.routes_with(row.layer)?.map(|route| format!("`{}`", route.name));
            let (layer, routes) = (row.layer.name(), list(routes, 5));
            Some(format!("The {layer} layer checks only {routes}; other routes pass it unchecked."))
        });
        self.caveats().into_iter().chain(partial).chain(left_out).collect()
    }

    /// The routes that have a layer, unless all do.
    pub(super) fn routes_with(&self, layer: Layer) -> Option<impl Iterator<Item = &RouteRow>> {
        let has = move |route: &&RouteRow| route.totals.layer(layer).is_some();
        (!self.routes.iter().all(|route| has(&route))).then(|| self.routes.iter().filter(has))
    }

    /// The largest failure, and the next few that each touch a twentieth of the rejected responses.
    pub fn main_problems(&self) -> impl Iterator<Item = &Failure> {
        let rejected = self.totals.rejected();
        let large = self.failures.iter().take(5).enumerate();
        large.filter(move |(rank, row)| *rank == 0 || row.counts.responses * 20 >= rejected).map(|(_, row)| row)
    }

    /// `71 responses, 26.3% of all`, or of its route's.
    pub fn size_of(&self, failure: &Failure) -> String {
        let (responses, route) = (failure.counts.responses, &failure.name.route);
        let share = responses as f64 / self.totals.of_route(&self.routes, route).responses as f64;
        let whole = route.as_ref().map_or("all".into(), |route| format!("`{route}`"));
        format!("{}, {} of {whole}", counted(responses, "response"), percent(share))
    }

    /// The groups, unless they only repeat the routes.
    pub fn groups_beside_routes(&self) -> &[Group] {
        if self.by == ["route"] && !self.routes.is_empty() { &[] } else { &self.groups }
    }

    /// The margin of the gate, if there is one.
    pub fn margin(&self) -> Option<f64> {
        self.gates.iter().find(|gate| gate.option == "margin").map(|gate| gate.threshold)
    }
}

/// Names the best and the worst of some groups, if their intervals are apart.
fn spread(by: &str, groups: impl Iterator<Item = (String, Rate)> + Clone) -> Option<String> {
    let (worst, low) = groups.clone().min_by(|a, b| a.1.high.total_cmp(&b.1.high))?;
    let (best, high) = groups.max_by(|a, b| a.1.low.total_cmp(&b.1.low))?;
    let (least, most) = (percent(low.rate), percent(high.rate));
    (low.high < high.low)
        .then(|| format!("By {by}, `{worst}` fared worst with {least} usable, and `{best}` best with {most}."))
}

impl Failure {
    /// What goes wrong, its name and its field, and the wrong values.
    pub fn problem(&self) -> String {
        let field =
            self.name.field.strip_prefix("$.").or(self.name.field.strip_prefix('$')).filter(|field| !field.is_empty());
        let field = field.map(|field| format!(", in the field `{field}`")).unwrap_or_default();
        let values = match self.details.wrong_values(3) {
            values if values.is_empty() => values,
            values => format!(" The model wrote {values}."),
        };
        format!("{} (`{}`{field}).{values}", self.details.meaning.trim_end_matches('.'), self.name.error)
    }
}

impl Comparison {
    /// What is compared, what clearly moved, and who is hit.
    pub fn opening(&self, report: &Report) -> Vec<String> {
        let Comparison { baseline, candidate, .. } = self;
        let mut sentences = vec![format!(
            "This compares how often the language model's responses fail a check under `{candidate}` and under \
             `{baseline}`. One that passes every check is accepted, and a point is one response in a hundred."
        )];
        for trend in [Trend::Worse, Trend::Better] {
            let moved = self.changes.iter().filter(|row| row.trend() == trend).map(|row| {
                let (before, after) = (percent(row.baseline_rate), percent(row.candidate_rate));
                format!("{} (from {before} to {after})", row.name)
            });
            let moved = list(moved, 3);
            sentences.extend((!moved.is_empty()).then(|| format!("Clearly {}: {moved}.", trend.name())));
        }
        let slices = report.why.iter().flatten().filter(|slice| slice.candidate.as_ref() == Some(candidate));
        sentences.extend(slices.map(Slice::sentence));
        sentences.extend(self.notes.iter().cloned());
        sentences
    }
}
