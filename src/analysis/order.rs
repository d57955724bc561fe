//! The order in which people expect names: v2 before v10.

use std::cmp::Ordering;

pub fn natural(a: &str, b: &str) -> Ordering {
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

/// Keys in natural order, an absent value last.
pub fn keys(a: &[Option<String>], b: &[Option<String>]) -> Ordering {
    let mut orders = a.iter().zip(b).map(|values| match values {
        (Some(a), Some(b)) => natural(a, b),
        (a, b) => b.is_some().cmp(&a.is_some()),
    });
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Runs of digits, which order by their length first, and runs of anything else.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
    text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run);
        }
        let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
        (digits.len(), digits)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_order_by_value() {
        let mut names = ["v10", "v2-b", "v2", "v02", "9", "v2-a", "é", ""];
        names.sort_by(|a, b| super::natural(a, b));
        assert_eq!(names, ["", "9", "v02", "v2", "v2-a", "v2-b", "v10", "é"]);
    }
}
