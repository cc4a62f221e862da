//! The forms in which a cache keeps a record.

use std::sync::Arc;

use quick_cache::Weighter;

use super::Record;

/// What the cache and the allocator spend on an entry, besides the record.
pub const ENTRY_OVERHEAD_BYTES: usize = 96;

pub enum Kept<T> {
    Whole(Arc<T>),
    /// Packed, a short post takes a quarter of the memory.
    Packed(Arc<[u8]>, fn(Arc<[u8]>) -> T),
}

impl<T> Kept<T> {
    pub fn open(self) -> Arc<T> {
        match self {
            Self::Whole(record) => record,
            Self::Packed(bytes, unpack) => Arc::new(unpack(bytes)),
        }
    }
}

impl<T> Clone for Kept<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Whole(record) => Self::Whole(record.clone()),
            Self::Packed(bytes, unpack) => Self::Packed(bytes.clone(), *unpack),
        }
    }
}

#[derive(Clone)]
pub struct BySize;

impl<T: Record> Weighter<i64, Kept<T>> for BySize {
    fn weight(&self, _: &i64, kept: &Kept<T>) -> u64 {
        let bytes = match kept {
            Kept::Whole(record) => size_of::<T>() + record.heap_bytes(),
            Kept::Packed(bytes, _) => bytes.len(),
        };
        (ENTRY_OVERHEAD_BYTES + bytes) as u64
    }
}
