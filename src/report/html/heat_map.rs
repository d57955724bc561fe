//! Fields against errors, for the failures with the most responses.

use maud::{Markup, html};

use super::{name, table};
use crate::analysis::{Failure, Report, words};

const MOST: usize = 10;

pub fn section(report: &Report) -> Markup {
    let (mut fields, mut errors, mut drawn) = (Vec::new(), Vec::new(), Vec::<&Failure>::new());
    for failure in &report.failures {
        let (field, error) = (&failure.name.field, (failure.name.layer, &failure.name.error));
        let (new_field, new_error) = (!fields.contains(&field), !errors.contains(&error));
        if !(new_field && fields.len() == MOST || new_error && errors.len() == MOST) {
            fields.extend(new_field.then_some(field));
            errors.extend(new_error.then_some(error));
            drawn.push(failure);
        }
    }
    // A smaller map says no more than the list of failures.
    if fields.len() < 3 || errors.len() < 3 || drawn.len() < 8 {
        return html! {};
    }
    errors.sort_by_key(|&(layer, _)| layer);
    let responses = |field, error| {
        let rows = drawn.iter().filter(|row| &row.name.field == field && (row.name.layer, &row.name.error) == error);
        rows.map(|row| row.counts.responses).sum::<u64>()
    };
    // By the square root, or one large count would leave the rest blank.
    let heat = |count: u64| 12.0 + 46.0 * (count as f64 / drawn[0].counts.responses as f64).sqrt().min(1.0);
    let map = html! {
        table.heat {
            thead { tr { td {} @for (layer, error) in &errors {
                th.(layer.name()) scope="col" { @for word in name(error).split_inclusive('_') { (word) wbr; } }
            } } }
            tbody { @for &field in &fields { tr {
                th scope="row" { code.root[field == "$"] { (name(field)) } }
                @for &error in &errors {
                    @match responses(field, error) {
                        0 => td {},
                        count => td.(error.0.name()) data-label=(name(error.1)) style=(format!("--heat:{:.0}%", heat(count))) {
                            (words::count(count))
                        },
                    }
                }
            } } }
        }
    };
    html! {
        section.card #heat {
            h2 { "Fields by error " small { "in responses" } }
            (table::stacking(240 + 76 * errors.len(), map))
            @if drawn.len() < report.failures.len() {
                p.legend { "The map holds " (drawn.len()) " of the " (words::count(report.failures.len() as u64)) " failures." }
            }
        }
    }
}
