//! Turning the names of a post's topics into ids.

use feedloom_entity::post::Topics;
use feedloom_entity::topic;
use foldhash::HashMap;

use crate::index::batch::{Batch, next_id};
use crate::index::load::{distinct, sorted};
use crate::store::{Result, tables};

impl Batch<'_> {
    pub(super) async fn intern_topics(&mut self) -> Result<()> {
        let mut posts: Vec<_> = std::mem::take(&mut self.topic_names).into_iter().collect();
        posts.sort_unstable_by_key(|(post, _)| *post);

        let wanted = distinct(
            posts
                .iter()
                .flat_map(|(_, names)| names.global.iter().chain(&names.named).chain(&names.timed))
                .map(String::as_str),
        );
        let mut known =
            tables::TOPICS.find_each(self.session, "name = $1", sorted(&wanted)).await?;
        let mut ids: HashMap<_, _> = known.drain(..).map(|topic| (topic.name, topic.id)).collect();
        let new: Vec<_> = wanted
            .into_iter()
            .filter(|name| !ids.contains_key(*name))
            .map(|name| topic::Model {
                id: next_id(&mut self.head.last_topic),
                name: name.to_owned(),
            })
            .collect();
        tables::TOPICS.add(self.session, &new).await?;
        ids.extend(new.into_iter().map(|topic| (topic.name, topic.id)));

        let ids_of = |names: &[String]| {
            let mut topics: Vec<_> = names.iter().map(|name| ids[name]).collect();
            topics.sort_unstable();
            topics.dedup();
            topics
        };
        for (post, names) in &posts {
            *self.posts.edit(*post).topics = Topics {
                global: ids_of(&names.global),
                named: ids_of(&names.named),
                timed: ids_of(&names.timed),
            };
        }
        Ok(())
    }
}
