//! The forms in which a cache keeps a record.

use std::sync::Arc;

use quick_cache::Weighter;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Record;

/// What the cache and the allocator spend on an entry, besides the record.
pub const ENTRY_OVERHEAD_BYTES: usize = 96;
/// Each reader unpacks a copy of its own, so a larger record is shared instead.
pub const MAX_PACKED_BYTES: usize = 2048;

pub enum Kept<T> {
    Whole(Arc<T>),
    /// Packed, a short post takes a quarter of the memory.
    Packed(Arc<[u8]>, fn(&[u8]) -> T),
}

impl<T: Record + Serialize + DeserializeOwned> Kept<T> {
    pub fn packed(record: &Arc<T>) -> Self {
        let unpack = |bytes: &[u8]| postcard::from_bytes(bytes).expect("this process packed it");
        match postcard::to_slice(record, &mut [0; MAX_PACKED_BYTES]) {
            Ok(bytes) => Self::Packed((*bytes).into(), unpack),
            Err(_) => Self::Whole(record.clone()),
        }
    }
}

impl<T> Kept<T> {
    pub fn open(self) -> Arc<T> {
        match self {
            Self::Whole(record) => record,
            Self::Packed(bytes, unpack) => Arc::new(unpack(&bytes)),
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
pub struct Bytes;

impl<T: Record> Weighter<i64, Kept<T>> for Bytes {
    fn weight(&self, _: &i64, kept: &Kept<T>) -> u64 {
        let bytes = match kept {
            Kept::Whole(record) => size_of::<T>() + record.heap_bytes(),
            Kept::Packed(bytes, _) => bytes.len(),
        };
        (ENTRY_OVERHEAD_BYTES + bytes) as u64
    }
}
