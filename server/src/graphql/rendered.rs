//! Reusing the JSON that the executor made of a post, until that post or its author changes.
//!
//! Executing fields is most of what a page costs. Which posts a page holds, and whether the asker may
//! see them, is still decided for every request.

use std::borrow::Cow;
use std::sync::{Arc, Weak};

use async_graphql::parser::types::Field;
use async_graphql::registry::Registry;
use async_graphql::{ContextSelectionSet, Name, OutputType, Pos, Positioned, ServerResult, Value};
use quick_cache::Weighter;

use super::limits::TextBudget;
use super::post::Post;
use crate::feeds::{AccountRecord, PostRecord, VisiblePost};

/// An object with this one key is written out as the JSON text that it holds.
const RAW_JSON: &str = "$serde_json::private::RawValue";

/// Whether a field of this name, on a post or on anything inside one, reads only the post's and its
/// author's records. A field that is not listed is never reused, so forgetting one is safe.
pub fn depends_only_on_records(field: &str) -> bool {
    const POST: &str = "id ref network author title text sponsored excerpt mentions category tags languages media facets linkCard createdAt editedAt depth \
        likeCount downvoteCount quoteCount postCount repostCount replyCount descendantCount labels extra __typename";
    const INSIDE: &str = "handle displayName bio avatarUrl bannerUrl location website reputation followerCount followingCount \
        kind url thumbnailUrl alt byteStart byteEnd description imageUrl labeler value expiresAt";
    POST.split(' ').chain(INSIDE.split(' ')).any(|name| name == field)
}

/// Stands for what a selection set asks, in any query. The default marks one that is not reusable.
///
/// It travels as the set's position in the query, which is all that the executor passes along and
/// which no error quotes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SelectionId(Pos);

impl SelectionId {
    pub fn from_hash(hash: u64) -> Self {
        Self(Pos { line: (hash >> u32::BITS) as usize, column: hash as u32 as usize })
    }
}

impl From<SelectionId> for Pos {
    fn from(id: SelectionId) -> Self {
        id.0
    }
}

/// A selection and a post.
type Key = (SelectionId, i64);

struct Json {
    /// A change makes a new record, so the same record means the same JSON.
    post: Weak<PostRecord>,
    author: Weak<AccountRecord>,
    text: String,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Arc<Json>> for Bytes {
    fn weight(&self, _: &Key, json: &Arc<Json>) -> u64 {
        // A weak pointer keeps the record's own allocation.
        (size_of::<(Key, Json, PostRecord)>() + json.text.capacity()) as u64
    }
}

pub struct RenderedPosts {
    cache: quick_cache::sync::Cache<Key, Arc<Json>, Bytes>,
}

impl RenderedPosts {
    pub fn new(bytes: u64) -> Self {
        Self {
            cache: quick_cache::sync::Cache::with_weighter((bytes / 1024) as usize, bytes, Bytes),
        }
    }
}

/// A [`Post`] in a list. In the schema it is just a `Post`.
pub struct ListedPost(pub Post);

impl OutputType for ListedPost {
    fn type_name() -> Cow<'static, str> {
        Post::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        Post::create_type_info(registry)
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
    ) -> ServerResult<Value> {
        let selection = SelectionId(field.node.selection_set.pos);
        if selection == SelectionId::default() {
            return self.0.resolve(ctx, field).await;
        }
        let VisiblePost { record, author, .. } = self.0.visible();
        let (cache, key) =
            (&ctx.data_unchecked::<RenderedPosts>().cache, (selection, record.row.id));
        let is_current = |json: &Arc<Json>| {
            json.post.as_ptr() == Arc::as_ptr(record) && json.author.as_ptr() == Arc::as_ptr(author)
        };
        let text = match cache.get(&key).filter(is_current) {
            Some(json) if TextBudget::admits(ctx, json.text.len()) => json.text.clone(),
            Some(_) => return Ok(Value::Null),
            None => {
                let value = self.0.resolve(ctx, field).await?;
                if !TextBudget::admits(ctx, 0) {
                    return Ok(Value::Null);
                }
                let text = serde_json::to_string(&value).expect("GraphQL values always serialize");
                cache.insert(
                    key,
                    Arc::new(Json {
                        post: Arc::downgrade(record),
                        author: Arc::downgrade(author),
                        text: text.clone(),
                    }),
                );
                text
            }
        };
        Ok(Value::Object([(Name::new(RAW_JSON), Value::String(text))].into()))
    }
}
