//! Equality of JSON values, in linear time and with no allocation.

use twox_hash::XxHash3_128;

use crate::check::decimal::Decimal;
use crate::json::{Node, Type};

/// 128 bits that stand for a value, whatever its key order, escapes and spelling of numbers.
pub fn digest(node: Node<'_>) -> u128 {
    let content = match node.kind() {
        Type::String => return XxHash3_128::oneshot(node.as_str().unwrap_or_default().as_bytes()),
        Type::Null | Type::Boolean => u128::from(node.as_bool() == Some(true)),
        Type::Number => {
            let number = Decimal::of(node.source());
            let digits =
                number.significand().unwrap_or_else(|| XxHash3_128::oneshot(&number.digits().collect::<Vec<_>>()));
            combine(digits, (number.exponent * 2 + i128::from(number.sign() < 0)).cast_unsigned())
        }
        Type::Array => node.elements().map(digest).fold(0, combine),
        Type::Object => node
            .members()
            .map(|(key, value)| combine(XxHash3_128::oneshot(key.as_bytes()), digest(value)))
            .fold(0, u128::wrapping_add),
    };
    XxHash3_128::oneshot_with_seed(1 + node.kind() as u64, &content.to_le_bytes())
}

fn combine(first: u128, second: u128) -> u128 {
    XxHash3_128::oneshot([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

pub fn all_differ(list: Node<'_>) -> bool {
    const FEW: usize = 16;
    let mut digests = list.elements().map(digest);
    if list.len() > FEW {
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(list.len(), Default::default());
        return digests.all(|digest| seen.insert(digest));
    }
    let mut seen = [0; FEW];
    digests.enumerate().all(|(count, digest)| {
        seen[count] = digest;
        !seen[..count].contains(&digest)
    })
}
