//! Finds a repeated key.

use hashbrown::HashSet;

use super::same_text;

/// The position of the first of `count` keys that repeats an earlier one.
pub(super) fn first_repeat<'a>(keys: impl Iterator<Item = &'a str> + Clone, count: usize) -> Option<usize> {
    if count > 96 {
        let mut seen = HashSet::with_capacity(count);
        return keys.clone().position(|key| !seen.insert(key));
    }
    // A filter far wider than the object's own leaves next to nothing to compare.
    let mut filter = [0_u64; 64];
    keys.clone().enumerate().position(|(index, key)| {
        let bytes = key.as_bytes();
        let ends = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
            }
            _ => bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let middle = u64::from(bytes.get(bytes.len() / 2).copied().unwrap_or(0));
        let hash =
            (ends ^ (middle << 8 | bytes.len() as u64).rotate_left(23)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52;
        let (word, bit) = (&mut filter[hash as usize / 64], 1 << (hash % 64));
        let suspect = *word & bit != 0;
        *word |= bit;
        suspect && keys.clone().take(index).any(|earlier| same_text(earlier, key))
    })
}
