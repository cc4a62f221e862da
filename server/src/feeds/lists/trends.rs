//! Trending tags and categories: those of the posts that lead `trending`.

use foldhash::{HashMap, HashSet};

use crate::feeds::paging::pager::read;
use crate::feeds::paging::scan::Window;
use crate::feeds::{Filter, Paging, PostRecord, Result, Selector, Sort, View};
use crate::rules::ranking;
use crate::text::fold;

const POSTS_READ: usize = 500;
/// A post that is tagged with everything says little about any one tag.
const TAGS_READ: usize = 10;

#[derive(Clone, Copy)]
pub enum TrendKind {
    Tags,
    Categories,
}

pub struct Trend {
    pub name: String,
    /// Its part of the weight of all the posts read, from 0 to 1.
    pub share: f64,
}

impl TrendKind {
    fn names(self, post: &PostRecord) -> &[String] {
        match self {
            Self::Tags => &post.content.tags[..post.content.tags.len().min(TAGS_READ)],
            Self::Categories => post.row.category.as_slice(),
        }
    }
}

impl View {
    pub async fn trends(
        &self,
        kind: TrendKind,
        filter: Filter,
        first: Option<i32>,
    ) -> Result<Vec<Trend>> {
        let (size, _) = Paging { first, ..Default::default() }.size()?;
        let trending = self.feed(&Selector::Everything(Sort::Trending), filter).await?;
        let items = read(&trending, Window::ALL, POSTS_READ, self.as_of()).await?;
        let posts: Vec<_> =
            items.into_iter().take(POSTS_READ).map(|(at, item)| (at.rank, item.post)).collect();

        let (mut trends, mut heard, mut total) =
            (HashMap::<_, Trend>::default(), HashSet::default(), 0.0);
        for (rank, post) in &posts {
            let weight = ranking::relative_weight(*rank, posts[0].0);
            total += weight;
            // Only an author's best post counts, so that one account cannot make a trend by repeating it.
            for name in kind
                .names(&post.record)
                .iter()
                .filter(|name| heard.insert((post.author.row.id, fold(name))))
            {
                trends
                    .entry(fold(name))
                    .or_insert_with(|| Trend { name: name.clone(), share: 0.0 })
                    .share += weight;
            }
        }
        let mut trends: Vec<_> =
            trends.into_values().map(|it| Trend { share: it.share / total, ..it }).collect();
        trends
            .sort_unstable_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.name.cmp(&b.name)));
        trends.truncate(size);
        Ok(trends)
    }
}
