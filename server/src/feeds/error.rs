use crate::store;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a read failed. All but `Store` are the asker's to mend, and their text is meant for them.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    CursorExpired(&'static str),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Error {
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::BadInput(message.into())
    }
}
