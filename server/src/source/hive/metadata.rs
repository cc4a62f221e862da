//! The JSON that posts and accounts carry. The chain checks little of it, so nothing here can fail.

use feedloom_entity::account::Profile;
use feedloom_entity::post_content::{Media, MediaKind};
use serde_json::{Map, Value, json};

use crate::event::Draft;
use crate::text::json::parse_nested;

/// Hivemind's limits, in characters.
const NAME_LENGTH: usize = 20;
const ABOUT_LENGTH: usize = 160;
const LOCATION_LENGTH: usize = 30;
const WEBSITE_LENGTH: usize = 100;
const URL_LENGTH: usize = 1024;

fn object(text: &str) -> Map<String, Value> {
    let parsed = match parse_nested(text) {
        // Some clients encode it twice.
        Some(Value::String(inner)) => parse_nested(&inner),
        parsed => parsed,
    };
    if let Some(Value::Object(object)) = parsed { object } else { Map::new() }
}

/// The parts of a draft that come from `json_metadata`.
pub fn of_post(text: &str) -> Draft {
    let metadata = object(text);
    let strings = |key| {
        metadata.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    };
    let image = |url: &str| Media {
        kind: MediaKind::Image,
        url: url.to_owned(),
        thumbnail_url: None,
        alt: None,
    };
    Draft {
        tags: strings("tags").map(str::to_owned).collect(),
        media: strings("image").filter(|url| is_web_url(url)).map(image).collect(),
        extra: Some(json!({ "metadata": metadata }).to_string()),
        ..Default::default()
    }
}

/// `None` unless `text` is JSON with something in it.
pub fn profile(text: &str) -> Option<Profile> {
    Some(object(text)).filter(|it| !it.is_empty()).map(|it| profile_in(&Value::Object(it)))
}

pub fn profile_in(metadata: &Value) -> Profile {
    let field =
        |key| metadata["profile"][key].as_str().map(str::trim).filter(|text| !text.is_empty());
    let picture = |key| field(key).filter(|url| is_web_url(url)).map(str::to_owned);
    let website = field("website").filter(|url| url.chars().count() <= WEBSITE_LENGTH);
    Profile {
        display_name: field("name")
            .filter(|name| !name.starts_with('@'))
            .map(|name| cut(name, NAME_LENGTH)),
        bio: field("about").map(|about| cut(about, ABOUT_LENGTH)),
        location: field("location").map(|location| cut(location, LOCATION_LENGTH)),
        website: website
            .map(|url| if is_web_url(url) { url.to_owned() } else { format!("http://{url}") }),
        avatar_url: picture("profile_image"),
        banner_url: picture("cover_image"),
    }
}

/// Keeps `javascript:` and its like away from the pages that show these.
pub fn is_web_url(url: &str) -> bool {
    (url.starts_with("https://") || url.starts_with("http://")) && url.len() <= URL_LENGTH
}

fn cut(text: &str, length: usize) -> String {
    if text.chars().count() <= length {
        return text.to_owned();
    }
    text.chars().take(length - 3).chain("...".chars()).collect()
}
