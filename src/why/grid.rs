//! The sampled calls as rows of small numbers, so that every slice of them can be counted in one sweep.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::fields::{self, Test};
use super::sample::SampledCall;
use crate::record::{Words, is_credential};

/// A rarer field could never stand out, and some logs have a new key in every record.
const LEAST_SEEN: usize = 3;
/// Numbers with more values than this are sliced by range alone.
const MOST_NUMBERS_AS_LABELS: usize = 20;
/// Numbers that name a thing, and have no order.
const NAMES: &str = "id no number port seed zip";

/// A cell is a value of a field, a range of its numbers, or the fact that the field is there.
pub type CellId = u32;

pub struct Grid<'c> {
    /// The shortest paths first, so that of two fields that say the same the shorter is met first.
    pub columns: Vec<GridColumn<'c>>,
    pub cells: usize,
    /// The cells of each call, in order.
    pub rows: Vec<Vec<CellId>>,
}

pub struct GridColumn<'c> {
    pub path: &'c str,
    /// The cell of every call that has the field. Those of `labels` follow it, and then those of `floors`.
    present: CellId,
    labels: Vec<&'c str>,
    /// Where each range begins, in order.
    floors: Vec<f64>,
}

impl<'c> Grid<'c> {
    /// `calls` are in the order of the log.
    pub fn new(calls: &'c [SampledCall]) -> Self {
        let (mut by_address, mut by_path) = (HashMap::default(), HashMap::default());
        let mut values = Vec::<(&str, Vec<(u32, &str)>)>::new();
        for (row, call) in (0..).zip(calls) {
            for (path, label) in call.fields() {
                let column = *by_address.entry(path.as_ptr()).or_insert_with(|| {
                    *by_path.entry(&**path).or_insert_with(|| {
                        values.push((path, Vec::new()));
                        values.len() - 1
                    })
                });
                values[column].1.push((row, label));
            }
        }
        // A field that ever repeats the answer follows from it, and may quote the model in any other call too.
        let echoes: HashSet<&str> = calls.iter().flat_map(|call| &call.echoes).map(|path| &**path).collect();
        let is_echo = |path: &str| {
            path.match_indices(['.', '[']).map(|(end, _)| &path[..end]).chain([path]).any(|at| echoes.contains(at))
        };
        values.retain(|(path, values)| values.len() >= LEAST_SEEN && !is_echo(path));
        values.sort_unstable_by_key(|&(path, _)| (path.matches(['.', '[']).count(), path.len(), path));

        let rows = calls.iter().map(|call| Vec::with_capacity(2 * call.fields().len())).collect();
        let mut grid = Grid { columns: Vec::new(), cells: 0, rows };
        for (path, values) in values {
            grid.add_column(path, &values);
        }
        grid
    }

    fn add_column(&mut self, path: &'c str, values: &[(u32, &'c str)]) {
        // Each value becomes its position among those that differ, which are then looked at once.
        let mut positions = HashMap::<&str, usize>::default();
        let position = |&(_, label): &(_, &'c str)| {
            let next = positions.len();
            *positions.entry(label).or_insert(next)
        };
        let coded: Vec<_> = values.iter().map(position).collect();
        let mut distinct = vec![""; positions.len()];
        positions.into_iter().for_each(|(label, position)| distinct[position] = label);

        let is_unique = distinct.len() * 10 > values.len() * 9;
        let is_constant = distinct.len() == 1 && values.len() == self.rows.len();
        let has_order = distinct.len() > 2 && !path.ends_with("[*]") && !Words(path).ends_in(NAMES);
        let numbers = distinct.iter().map(|label| fields::number(label).filter(|_| has_order));
        let numbers: Vec<f64> = numbers.collect::<Option<_>>().unwrap_or_default();
        let is_secret = || numbers.is_empty() && distinct.iter().any(|label| is_credential("", label));
        if is_constant || (is_unique && (numbers.is_empty() || counts_the_records(&numbers))) || is_secret() {
            return;
        }

        let as_labels = numbers.is_empty() || distinct.len() <= MOST_NUMBERS_AS_LABELS;
        let floors = floors(&numbers, as_labels);
        let labels = if as_labels { distinct } else { Vec::new() };
        let column = GridColumn { path, present: self.cells as CellId, labels, floors };
        let range = |&number: &f64| column.floors.partition_point(|&floor| floor <= number) as CellId - 1;
        let ranges: Vec<_> = numbers.iter().map(|number| column.range_cells().start + range(number)).collect();
        for (&(row, _), position) in values.iter().zip(coded) {
            let label = as_labels.then(|| column.label_cells().start + position as CellId);
            let cells = &mut self.rows[row as usize];
            for cell in [Some(column.present), label, ranges.get(position).copied()].into_iter().flatten() {
                // A list has its values in any order, and may hold one twice.
                if cells.last().is_none_or(|&last| last < cell) {
                    cells.push(cell);
                } else if let Err(at) = cells.binary_search(&cell) {
                    cells.insert(at, cell);
                }
            }
        }
        self.cells = column.range_cells().end as usize;
        self.columns.push(column);
    }
}

/// A slice by one field: the calls that have any of some cells or, for an absent field, that lack its one cell.
#[derive(Clone)]
pub struct Cut {
    pub cells: Range<CellId>,
    pub is_inverted: bool,
}

impl Cut {
    pub fn holds(&self, row: &[CellId]) -> bool {
        row.get(row.partition_point(|&cell| cell < self.cells.start)).is_some_and(|&cell| cell < self.cells.end)
            != self.is_inverted
    }
}

impl GridColumn<'_> {
    fn label_cells(&self) -> Range<CellId> {
        self.present + 1..self.present + 1 + self.labels.len() as CellId
    }

    fn range_cells(&self) -> Range<CellId> {
        self.label_cells().end..self.label_cells().end + self.floors.len() as CellId
    }

    /// Every slice by this field, the plainest first.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> {
        let ranges = self.range_cells();
        let sides = ranges.clone().skip(1).flat_map(move |floor| [floor..ranges.end, ranges.start..floor]);
        let cuts = self.label_cells().map(|cell| cell..cell + 1).chain(sides);
        let absent = Cut { cells: self.present..self.present + 1, is_inverted: true };
        cuts.map(|cells| Cut { cells, is_inverted: false }).chain([absent])
    }

    pub fn test(&self, cut: &Cut) -> Test {
        let (Range { start, end }, ranges) = (cut.cells.clone(), self.range_cells());
        if cut.is_inverted {
            Test::Absent
        } else if start < ranges.start {
            Test::Is(self.labels[(start - self.label_cells().start) as usize].into())
        } else if start == ranges.start {
            Test::Under(self.floors[(end - ranges.start) as usize])
        } else {
            Test::AtLeast(self.floors[(start - ranges.start) as usize])
        }
    }
}

/// Whether numbers rise with nearly every record, as a row number does. That is time under another name.
fn counts_the_records(numbers: &[f64]) -> bool {
    numbers.windows(2).filter(|pair| pair[0] < pair[1]).count() * 10 > numbers.len() * 9
}

/// The bounds of the ranges of some numbers: each of them if they are `few`, and else round numbers.
fn floors(numbers: &[f64], few: bool) -> Vec<f64> {
    let mut floors: Vec<f64> = numbers.iter().map(|&number| if few { number } else { two_digits(number) }).collect();
    floors.sort_unstable_by(f64::total_cmp);
    floors.dedup();
    // The first range has no lower end, whatever rounding did.
    floors.first_mut().into_iter().for_each(|first| *first = f64::NEG_INFINITY);
    floors
}

/// `number` rounded down to two significant digits.
fn two_digits(number: f64) -> f64 {
    let digits = 1 - number.abs().log10().floor().clamp(-20.0, 20.0) as i32;
    let scale = 10_f64.powi(digits.abs());
    // A power of ten is exact where its inverse is not.
    if digits > 0 { (number * scale).floor() / scale } else { (number / scale).floor() * scale }
}
