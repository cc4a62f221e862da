//! How much an event holds of what users wrote.

use feedloom_entity::account::Profile;
use feedloom_entity::post_content::Media;

use super::{Action, Draft};

impl Action {
    pub fn content_bytes(&self) -> usize {
        match self {
            Self::Post(draft) => draft.bytes(),
            Self::Profile { update, .. } => {
                total(update.profile.iter().flat_map(Profile::texts).chain(&update.self_labels))
            }
            Self::Label(label) => total([&label.moderator, &label.note].into_iter().flatten()),
            _ => 0,
        }
    }
}

impl Draft {
    /// Without mentions and facets, which repeat parts of the text.
    pub fn bytes(&self) -> usize {
        let optional = [&self.title, &self.category, &self.url, &self.extra].into_iter().flatten();
        let listed = [&self.tags, &self.languages, &self.self_labels].into_iter().flatten();
        let media = self.media.iter().flat_map(Media::texts);
        let card = self.link_card.iter().flat_map(|card| card.texts());
        self.text.len() + total(optional.chain(listed).chain(media).chain(card))
    }
}

fn total<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(String::len).sum()
}
