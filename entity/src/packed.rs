use std::ops::{Deref, DerefMut};

use sea_orm::sea_query::{ArrayType, ColumnType, ValueType, ValueTypeErr};
use sea_orm::{ColIdx, DbErr, QueryResult, TryGetError, TryGetable, Value};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A small structure kept in one binary column, because SQL never looks inside it.
///
/// The encoding is postcard, which is positional: changing the shape of `T` needs a migration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packed<T>(pub T);

impl<T> Deref for Packed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Packed<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Serialize> From<Packed<T>> for Value {
    fn from(packed: Packed<T>) -> Self {
        postcard::to_allocvec(&packed.0).expect("plain data always serializes").into()
    }
}

impl<T: DeserializeOwned> ValueType for Packed<T> {
    fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
        let bytes = <Vec<u8> as ValueType>::try_from(value)?;
        postcard::from_bytes(&bytes).map(Self).map_err(|_| ValueTypeErr)
    }

    fn type_name() -> String {
        std::any::type_name::<Self>().to_owned()
    }

    fn array_type() -> ArrayType {
        ArrayType::Bytes
    }

    fn column_type() -> ColumnType {
        ColumnType::Blob
    }
}

impl<T: DeserializeOwned> TryGetable for Packed<T> {
    fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
        let bytes = Vec::<u8>::try_get_by(row, index)?;
        postcard::from_bytes(&bytes)
            .map(Self)
            .map_err(|error| DbErr::Type(error.to_string()).into())
    }
}
