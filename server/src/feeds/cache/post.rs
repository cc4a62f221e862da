//! A cached post. It is kept packed, and a reader unpacks only its outline until it needs more.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use feedloom_entity::commit_log::Touched;
use feedloom_entity::post_content::Media;
use feedloom_entity::{post, post_content, post_tally};
use serde::{Deserialize, Serialize};

use super::kept::Kept;
use super::records::{Stamp, aligned, label_bytes, text_bytes};
use super::{Cache, Caches, Record};
use crate::rules::outline::Outline;
use crate::sql;
use crate::store::tables::{CONTENTS, POST_TALLIES, POSTS};
use crate::store::{Result, Row, Session, any_of};

/// Each reader unpacks a copy of its own, so a larger post is shared instead.
const MAX_PACKED_BYTES: usize = 2048;
const OUR_OWN: &str = "this process packed it";

#[derive(Default, Serialize, Deserialize)]
pub struct PostRows {
    pub row: post::Model,
    pub content: post_content::Model,
    pub tally: post_tally::Model,
}

/// It dereferences to its [`PostRows`].
pub struct PostRecord {
    pub outline: Outline,
    pub stamp: Stamp,
    rows: OnceLock<Box<PostRows>>,
    /// The packed record, and where its rows start. `None` if it came from the database.
    packed: Option<(Arc<[u8]>, usize)>,
}

impl PostRecord {
    fn new(rows: PostRows) -> Self {
        Self {
            outline: (&rows.row).into(),
            stamp: Stamp::default(),
            rows: Box::new(rows).into(),
            packed: None,
        }
    }

    fn unpack(bytes: Arc<[u8]>) -> Self {
        let ((outline, stamp), rows) = postcard::take_from_bytes(&bytes).expect(OUR_OWN);
        let start = bytes.len() - rows.len();
        Self { outline, stamp, rows: OnceLock::new(), packed: Some((bytes, start)) }
    }
}

impl Deref for PostRecord {
    type Target = PostRows;

    fn deref(&self) -> &PostRows {
        self.rows.get_or_init(|| {
            let (bytes, start) =
                self.packed.as_ref().expect("it has its rows in one form or the other");
            postcard::from_bytes(&bytes[*start..]).expect(OUR_OWN)
        })
    }
}

impl Record for PostRecord {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.posts
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.posts
    }

    fn keep(record: &Arc<Self>) -> Kept<Self> {
        let parts: (_, _, &PostRows) = (&record.outline, record.stamp, record);
        match postcard::to_slice(&parts, &mut [0; MAX_PACKED_BYTES]) {
            Ok(bytes) => Kept::Packed((*bytes).into(), Self::unpack),
            Err(_) => Kept::Whole(record.clone()),
        }
    }

    async fn load(session: &Session, ids: &[i64]) -> Result<Vec<Self>> {
        // One statement, so that a post deleted meanwhile is not seen live and without its text.
        let sql = sql!(&format!(
            "SELECT {}, {}, {} FROM post LEFT JOIN post_content ON post_content.post = post.id \
             LEFT JOIN post_tally ON post_tally.post = post.id WHERE post.id = ANY($1)",
            POSTS.columns(),
            CONTENTS.columns(),
            POST_TALLIES.columns()
        ));
        let read = |found: &Row| {
            let mut next = 0;
            let row = POSTS.read_joined(found, &mut next)?;
            let (content, tally) = (
                CONTENTS.read_joined(found, &mut next)?,
                POST_TALLIES.read_joined(found, &mut next)?,
            );
            Ok((row.id, Self::new(PostRows { row, content, tally })))
        };
        let records =
            session.query(sql, vec![any_of(ids.iter().copied())], read).await?.into_iter();
        Ok(aligned(ids, records, || Self::new(PostRows::default())))
    }

    fn heap_bytes(&self) -> usize {
        let (row, content) = (&self.row, &self.content);
        let optional =
            [&row.category, &content.title, &content.url, &content.extra].into_iter().flatten();
        let media = content.media.iter().flat_map(Media::texts);
        let card = content.link_card.iter().flat_map(|card| card.texts());
        let media = media.chain(card).chain(content.facets.iter().map(|facet| &facet.value));
        let listed =
            content.tags.iter().chain(&*row.languages).chain(&*row.shown_labels).chain(media);
        text_bytes([&row.reference, &content.text].into_iter().chain(optional).chain(listed))
            + size_of::<i64>()
                * (row.topics.global.len() + row.topics.named.len() + row.topics.timed.len())
            + label_bytes(&row.labels)
            + size_of::<PostRows>()
    }
}
