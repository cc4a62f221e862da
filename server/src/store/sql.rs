//! One query text, rendered for each database.

/// A statement written with `$1` parameters, and `= ANY($1)` for a list.
#[derive(Debug)]
pub struct Sql {
    pub(super) sqlite: String,
    pub(super) postgres: String,
    /// Takes each parameter as an array, and runs once per element in a single round trip.
    pub(super) postgres_each: String,
    pub(super) parameters: usize,
}

/// The [`Sql`] of a literal, rendered once.
#[macro_export]
macro_rules! sql {
    ($text:expr) => {{
        static SQL: std::sync::LazyLock<$crate::store::Sql> =
            std::sync::LazyLock::new(|| $crate::store::Sql::new($text));
        &*SQL
    }};
}

impl Sql {
    pub fn new(text: &str) -> Self {
        let parameters = text
            .split('$')
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
            .max()
            .unwrap_or(0);
        let postgres_each = format!(
            "SELECT found.*, given.ordinal FROM unnest({}) WITH ORDINALITY AS given({}, ordinal) \
             CROSS JOIN LATERAL ({}) AS found",
            numbered("$", parameters),
            numbered("p", parameters),
            text.replace('$', "given.p"),
        );
        Self {
            sqlite: text.replace("= ANY(", "IN rarray(").replace('$', "?"),
            postgres: text.to_owned(),
            postgres_each,
            parameters,
        }
    }

    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// A write of one row, with PostgreSQL's text for many.
    pub(super) fn bulk(one_row: &str, postgres_each: String) -> Self {
        Self { postgres_each, ..Self::new(one_row) }
    }
}

/// `$1, $2, $3`, or the same after another prefix.
pub(super) fn numbered(prefix: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{prefix}{number}")).collect::<Vec<_>>().join(", ")
}

// Statements live in statics, so the address identifies one.
impl PartialEq for Sql {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Sql {}

impl std::hash::Hash for Sql {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
