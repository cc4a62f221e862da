//! A part of a packed record that is unpacked only if it is read. A page that reuses a post's JSON
//! reads neither its text nor its counts.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::kept::MAX_PACKED_BYTES;

pub struct Later<T> {
    /// Empty if it was never packed.
    packed: Box<[u8]>,
    value: OnceLock<Box<T>>,
}

impl<T> From<T> for Later<T> {
    fn from(value: T) -> Self {
        Self { packed: Box::default(), value: Box::new(value).into() }
    }
}

impl<T: Default> Default for Later<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<T: DeserializeOwned> Deref for Later<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
            .get_or_init(|| postcard::from_bytes(&self.packed).expect("this process packed it"))
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for Later<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(
            postcard::to_slice(&**self, &mut [0; MAX_PACKED_BYTES]).map_err(S::Error::custom)?,
        )
    }
}

impl<'de, T> Deserialize<'de> for Later<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { packed: <&[u8]>::deserialize(deserializer)?.into(), value: OnceLock::new() })
    }
}
