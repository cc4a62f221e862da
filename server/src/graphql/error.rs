//! Errors as clients see them: a message that names the cause, and a code to act on.

use async_graphql::{Context, ErrorExtensionValues, ServerError};

use crate::index::WriteError;
use crate::{feeds, store};

pub const TOO_SLOW: &str = "the query ran past the server's time limit, and was cancelled";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    BadUserInput,
    CursorExpired,
    Unauthenticated,
    TooCostly,
    Unavailable,
    Internal,
    PersistedQueryNotFound,
}

impl Code {
    pub(super) fn extensions(self) -> Option<ErrorExtensionValues> {
        let mut extensions = ErrorExtensionValues::default();
        extensions.set(
            "code",
            match self {
                Self::BadUserInput => "BAD_USER_INPUT",
                Self::CursorExpired => "CURSOR_EXPIRED",
                Self::Unauthenticated => "UNAUTHENTICATED",
                Self::TooCostly => "TOO_COSTLY",
                Self::Unavailable => "UNAVAILABLE",
                Self::Internal => "INTERNAL",
                Self::PersistedQueryNotFound => "PERSISTED_QUERY_NOT_FOUND",
            },
        );
        Some(extensions)
    }
}

/// An error about a request as a whole.
pub fn coded(code: Code, message: impl Into<String>) -> ServerError {
    ServerError { extensions: code.extensions(), ..ServerError::new(message, None) }
}

pub type Result<T> = std::result::Result<T, FieldError>;

#[derive(Clone, Debug)]
pub struct FieldError(pub Code, pub String);

impl From<FieldError> for async_graphql::Error {
    fn from(FieldError(code, message): FieldError) -> Self {
        Self { extensions: code.extensions(), ..Self::new(message) }
    }
}

impl From<feeds::Error> for FieldError {
    fn from(error: feeds::Error) -> Self {
        let code = match error {
            feeds::Error::BadInput(_) => Code::BadUserInput,
            feeds::Error::CursorExpired(_) => Code::CursorExpired,
            feeds::Error::Unauthenticated(_) => Code::Unauthenticated,
            feeds::Error::Store(error) => return error.into(),
        };
        Self(code, error.to_string())
    }
}

/// The database's own words can hold SQL and paths, so they go to the log alone.
impl From<store::Error> for FieldError {
    fn from(error: store::Error) -> Self {
        if error.timed_out {
            return Self(Code::TooCostly, TOO_SLOW.into());
        }
        tracing::error!(%error, "the database failed a request");
        if error.transient {
            Self(Code::Unavailable, "the database is unavailable; try again".into())
        } else {
            Self(Code::Internal, "the server failed; its log has the cause".into())
        }
    }
}

impl From<WriteError> for FieldError {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Rejected { .. } => {
                Self(Code::BadUserInput, format!("{error}; nothing was published"))
            }
            WriteError::Store(error) => error.into(),
            WriteError::Stopped => {
                Self(Code::Unavailable, "the server is stopping; try again".into())
            }
        }
    }
}

/// Makes a nullable field null on failure, and reports the error beside it. Left to itself,
/// async-graphql would drop the field from the response.
pub fn or_null<T>(ctx: &Context<'_>, result: feeds::Result<Option<T>>) -> Option<T> {
    result.unwrap_or_else(|error| {
        let error = async_graphql::Error::from(FieldError::from(error));
        ctx.add_error(ctx.set_error_path(error.into_server_error(ctx.item.pos)));
        None
    })
}
