//! Narrowing a list of posts by network, language and label.

use feedloom_entity::Network;

use super::VisiblePost;
use crate::rules::visibility::DEFAULT_HIDDEN_LABELS;
use crate::text::primary_language;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub network: Option<Network>,
    pub language: Option<String>,
    /// `None` hides the default ones.
    pub hide_labels: Option<Vec<String>>,
}

impl Filter {
    pub(super) fn keeps(&self, post: &VisiblePost) -> bool {
        let outline = &post.record.outline;
        self.passes(outline.network, &outline.languages, post.labels().map(|label| &label.value))
    }

    pub(super) fn passes<'a>(
        &self,
        network: Network,
        languages: &[String],
        mut labels: impl Iterator<Item = &'a String>,
    ) -> bool {
        let is_in = |wanted: &String| {
            languages.iter().any(|language| primary_language(language) == primary_language(wanted))
        };
        self.network.is_none_or(|wanted| wanted == network)
            && self.language.as_ref().is_none_or(is_in)
            && !labels.any(|label| self.hides(label))
    }

    pub(super) fn hides(&self, label: &String) -> bool {
        match &self.hide_labels {
            Some(hidden) => hidden.contains(label),
            None => DEFAULT_HIDDEN_LABELS.contains(&label.as_str()),
        }
    }
}
