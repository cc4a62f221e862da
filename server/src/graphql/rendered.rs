//! Reusing the JSON that the executor made of a post or an edge, until the post, its author or its
//! reposter changes.
//!
//! Executing fields is most of what a page costs. Which posts a page holds, and whether the asker may
//! see them, is still decided for every request.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use async_graphql::parser::types::Field;
use async_graphql::registry::Registry;
use async_graphql::resolver_utils::resolve_list;
use async_graphql::{ContextSelectionSet, OutputType, Pos, Positioned, ServerResult, Value};
use quick_cache::Weighter;

use super::json::{json_text, ready};
use super::plan::Plan;
use super::schema::connection::FeedEdge;
use super::schema::post::Post;
use super::text_budget::TextBudget;
use crate::feeds::{ENTRY_OVERHEAD_BYTES, FeedItem, Page, Stamp, View};

/// Rendered in place of a cursor, which differs from page to page. No user's text holds a NUL.
const BLANK_CURSOR: (&str, &str) = ("\0", r#""\u0000""#);

/// Most are shorter.
const CURSOR_BYTES: usize = 64;

/// Stands for what a selection set asks, in any query. The default marks one that is not reusable.
///
/// It travels as the set's position in the query, which is all that the executor passes along and
/// which no error quotes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SelectionId(Pos);

impl SelectionId {
    fn of(field: &Positioned<Field>) -> Self {
        Self(field.node.selection_set.pos)
    }

    pub fn from_hash(hash: u64) -> Self {
        Self(Pos { line: (hash >> u32::BITS) as usize, column: hash as u32 as usize })
    }
}

impl From<SelectionId> for Pos {
    fn from(id: SelectionId) -> Self {
        id.0
    }
}

/// How the schema shows an item of a feed.
pub trait Shape: OutputType {
    const IS_EDGE: bool;

    fn of(view: &View, item: &FeedItem, cursor: impl FnOnce() -> String) -> Self;
}

impl Shape for Post {
    const IS_EDGE: bool = false;

    fn of(view: &View, item: &FeedItem, _: impl FnOnce() -> String) -> Self {
        Self::new(view, item.post.clone())
    }
}

impl Shape for FeedEdge {
    const IS_EDGE: bool = true;

    fn of(view: &View, item: &FeedItem, cursor: impl FnOnce() -> String) -> Self {
        Self::new(view, item.clone(), cursor())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    selection: SelectionId,
    is_edge: bool,
    post: i64,
    reposter: Option<i64>,
}

/// Of the records of a post, its author and its reposter.
type Stamps = (Stamp, Stamp, Option<Stamp>);

fn stamps(FeedItem { post, reposted_by }: &FeedItem) -> Stamps {
    (post.record.stamp, post.author.stamp, reposted_by.as_ref().map(|account| account.stamp))
}

#[derive(Clone)]
struct Json {
    stamps: Stamps,
    /// With a bare NUL where the cursor goes.
    text: Arc<str>,
}

impl Json {
    fn new(item: &FeedItem, value: &Value) -> Self {
        let (blank, escaped) = BLANK_CURSOR;
        Self { stamps: stamps(item), text: json_text(value).replace(escaped, blank).into() }
    }

    fn write(&self, cursor: impl Fn() -> String, into: &mut String) {
        let mut parts = self.text.split('\0');
        into.extend(parts.next());
        // A cursor has nothing that JSON would escape.
        parts.for_each(|part| into.extend(["\"", &cursor(), "\"", part]));
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Json> for BySize {
    fn weight(&self, _: &Key, json: &Json) -> u64 {
        (ENTRY_OVERHEAD_BYTES + size_of::<(Key, Json)>() + json.text.len()) as u64
    }
}

pub struct RenderedPosts {
    cache: quick_cache::sync::Cache<Key, Json, BySize>,
}

impl RenderedPosts {
    pub fn new(bytes: u64) -> Self {
        Self {
            cache: quick_cache::sync::Cache::with_weighter((bytes / 512) as usize, bytes, BySize),
        }
    }

    /// `None` once the response is too large, when it will be refused.
    async fn json<T: Shape>(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
        view: &View,
        item: &FeedItem,
    ) -> ServerResult<Option<Json>> {
        let key = Key {
            selection: SelectionId::of(field),
            is_edge: T::IS_EDGE,
            post: item.post.record.outline.id,
            reposter: item.reposted_by.as_ref().map(|account| account.row.id),
        };
        if let Some(json) = self.cache.get(&key).filter(|json| json.stamps == stamps(item)) {
            return Ok(TextBudget::admits(ctx, json.text.len()).then_some(json));
        }
        let shape = T::of(view, item, || BLANK_CURSOR.0.into());
        let selection =
            ctx.data_unchecked::<Arc<Plan>>().reusable.get(&key.selection).unwrap_or(ctx.item);
        let json = Json::new(
            item,
            &Box::pin(shape.resolve(&ctx.with_selection_set(selection), field)).await?,
        );
        Ok(TextBudget::admits(ctx, 0)
            .then_some(json)
            .inspect(|json| self.cache.insert(key, json.clone())))
    }
}

/// The items of a page. In the schema they are just a list of `T`.
pub struct Items<'a, T>(&'a Page<FeedItem>, PhantomData<T>);

impl<'a, T> Items<'a, T> {
    pub fn of(page: &'a Page<FeedItem>) -> Self {
        Self(page, PhantomData)
    }
}

impl<T: Shape> OutputType for Items<'_, T> {
    fn type_name() -> Cow<'static, str> {
        Vec::<T>::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        Vec::<T>::create_type_info(registry)
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
    ) -> ServerResult<Value> {
        let Page { view, items, .. } = self.0;
        let cursor = |index| move || self.0.cursor(index).unwrap_or_default();
        if SelectionId::of(field) == SelectionId::default() {
            let shapes: Vec<_> = items
                .iter()
                .enumerate()
                .map(|(index, item)| T::of(view, item, cursor(index)))
                .collect();
            return Box::pin(resolve_list(ctx, field, shapes, Some(items.len()))).await;
        }
        let (rendered, mut parts) =
            (ctx.data_unchecked::<RenderedPosts>(), Vec::with_capacity(items.len()));
        for item in items {
            parts.extend(rendered.json::<T>(ctx, field, view, item).await?);
        }
        let mut list =
            String::with_capacity(parts.iter().map(|json| json.text.len() + CURSOR_BYTES).sum());
        list.push('[');
        for (index, json) in parts.iter().enumerate() {
            list.extend((index > 0).then_some(','));
            json.write(cursor(index), &mut list);
        }
        list.push(']');
        Ok(ready(list))
    }
}

/// An edge that many subscribers may be sent. In the schema it is just a `FeedEdge`.
pub struct LiveEdge {
    pub view: View,
    pub item: FeedItem,
    pub cursor: String,
}

impl OutputType for LiveEdge {
    fn type_name() -> Cow<'static, str> {
        FeedEdge::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        FeedEdge::create_type_info(registry)
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
    ) -> ServerResult<Value> {
        let (Self { view, item, .. }, cursor) = (self, || self.cursor.clone());
        if SelectionId::of(field) == SelectionId::default() {
            return Box::pin(FeedEdge::of(view, item, cursor).resolve(ctx, field)).await;
        }
        let json =
            ctx.data_unchecked::<RenderedPosts>().json::<FeedEdge>(ctx, field, view, item).await?;
        let mut edge = String::new();
        json.inspect(|json| json.write(cursor, &mut edge));
        Ok(ready(edge))
    }
}
