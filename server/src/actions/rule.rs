//! One of `[[actions.rules]]`: a label, and the actions that it calls for.

use feedloom_entity::Network;
use feedloom_entity::action::Kind;
use serde::Deserialize;

use crate::index::Trigger;
use crate::reference;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    labeler: String,
    label: String,
    #[serde(default)]
    takedown: bool,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    email: Vec<String>,
    #[serde(default)]
    webhooks: Vec<String>,
    #[serde(default)]
    history: bool,
}

impl Rule {
    /// As the label log has it, where an app's labeler has no prefix.
    pub fn labeler(&self) -> (Network, &str) {
        match reference::split(&self.labeler) {
            Some((Network::App, id)) => (Network::App, id),
            split => (split.map_or(Network::App, |(network, _)| network), &self.labeler),
        }
    }

    pub fn triggers(&self) -> impl Iterator<Item = Trigger> {
        let lists =
            [(Kind::Tag, &self.tags), (Kind::Email, &self.email), (Kind::Webhook, &self.webhooks)];
        let listed = lists
            .into_iter()
            .flat_map(|(kind, targets)| targets.iter().map(move |it| (kind, it.as_str())));
        let (network, labeler) = self.labeler();
        self.takedown.then_some((Kind::Takedown, "")).into_iter().chain(listed).map(
            move |(kind, target)| Trigger {
                network,
                labeler: labeler.to_owned(),
                value: self.label.clone(),
                kind,
                target: target.to_owned(),
                covers_history: self.history,
            },
        )
    }
}
