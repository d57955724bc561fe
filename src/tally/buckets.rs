//! Many items, spread by hash and kept in small chunks: nothing is ever copied to grow or to merge.

const BUCKETS: usize = 256;
const CHUNK_BYTES: usize = 8 << 10;

#[derive(Clone, Debug)]
pub struct Buckets<T> {
    /// Empty until the first item.
    buckets: Vec<Vec<Vec<T>>>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Buckets { buckets: Vec::new() }
    }
}

impl<T: Copy> Buckets<T> {
    /// The chunk of this hash's bucket, with room for `items` more.
    #[inline]
    pub fn room(&mut self, hash: u64, items: usize) -> &mut Vec<T> {
        let chunks = self.bucket(hash);
        if chunks.last().is_none_or(|chunk| chunk.capacity() - chunk.len() < items) {
            chunks.push(Vec::with_capacity(CHUNK_BYTES / size_of::<T>()));
        }
        let last = chunks.len() - 1;
        &mut chunks[last]
    }

    /// The chunks of this hash's bucket.
    pub(super) fn beside(&self, hash: u64) -> &[Vec<T>] {
        self.buckets.get(hash as usize % BUCKETS).map_or(&[], Vec::as_slice)
    }

    pub(super) fn items_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.buckets.iter_mut().flatten().flatten()
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (number, mut chunks) in (0..).zip(other.buckets) {
            self.bucket(number).append(&mut chunks);
        }
    }

    /// Each bucket in one piece, empty or not. Its chunks are freed as it is reached.
    pub fn into_buckets(self) -> impl Iterator<Item = Vec<T>> {
        self.buckets.into_iter().map(|chunks| chunks.concat()).chain(std::iter::repeat_with(Vec::new)).take(BUCKETS)
    }

    #[inline]
    fn bucket(&mut self, hash: u64) -> &mut Vec<Vec<T>> {
        if self.buckets.is_empty() {
            self.buckets.resize_with(BUCKETS, Vec::new);
        }
        &mut self.buckets[hash as usize % BUCKETS]
    }
}
