//! A request's parameters, as each transport carries them.

use async_graphql::{Request, Variables};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::text::json::mend;

/// `Json` is an object in a body, and JSON text in a URL. It stays text until its size is known.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with `query`")]
pub struct Parameters<Json = Box<str>> {
    /// A persisted query has only its hash, in `extensions`.
    query: Option<String>,
    operation_name: Option<String>,
    variables: Option<Json>,
    extensions: Option<Json>,
}

impl Parameters {
    pub fn from_json(json: &str) -> Result<Self, String> {
        let Parameters::<Box<RawValue>> { query, operation_name, variables, extensions } =
            parse(json)?;
        let [variables, extensions] = [variables, extensions].map(|json| json.map(Into::into));
        Ok(Self { query, operation_name, variables, extensions })
    }

    pub fn is_empty(&self) -> bool {
        self.query.is_none() && self.extensions.is_none()
    }

    pub fn query_bytes(&self) -> usize {
        [&self.query, &self.operation_name].into_iter().flatten().map(String::len).sum()
    }

    pub fn variables_bytes(&self) -> usize {
        [&self.variables, &self.extensions].into_iter().flatten().map(|json| json.len()).sum()
    }

    pub fn into_request(self) -> Result<Request, String> {
        let object = |name: &str, json: Option<Box<str>>| {
            let given = json.filter(|json| !json.is_empty());
            given
                .map_or(Ok(Variables::default()), |json| parse(&json))
                .map_err(|error| format!("`{name}` is not a JSON object: {error}"))
        };
        let mut request = Request::new(self.query.unwrap_or_default())
            .variables(object("variables", self.variables)?);
        request.operation_name = self.operation_name.filter(|name| !name.is_empty());
        let extensions = object("extensions", self.extensions)?;
        request
            .extensions
            .extend(extensions.iter().map(|(name, value)| (name.to_string(), value.clone())));
        Ok(request)
    }
}

/// Text is mended as it is in files, so that `publish` and `import` take the same events.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(&mend(json)).map_err(|error| error.to_string())
}
