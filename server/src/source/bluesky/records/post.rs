//! A post's record, with its facets.

use feedloom_entity::post_content::{Facet, FacetKind};
use serde::Deserialize;
use shrike::syntax::Language;

use super::embed::Embed;
use super::{Claim, SelfLabels, StrongRef, Write, check, claimed_time, fits, self_labels};
use crate::event::{Action, Draft, Reason};
use crate::outbound;
use crate::reference::{self, BLUESKY_POSTS};
use crate::source::bluesky::Did;
use crate::text::tag_names;

const TAG_GRAPHEMES: usize = 64;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PostRecord {
    text: String,
    created_at: String,
    reply: Option<Reply>,
    facets: Option<Vec<FacetRecord>>,
    langs: Option<Vec<Language>>,
    tags: Option<Vec<String>>,
    embed: Option<Embed>,
    labels: Option<SelfLabels>,
}

#[derive(Deserialize)]
struct Reply {
    parent: StrongRef,
}

#[derive(Deserialize)]
struct FacetRecord {
    index: ByteSlice,
    features: Vec<Feature>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ByteSlice {
    byte_start: i64,
    byte_end: i64,
}

#[derive(Deserialize)]
#[serde(tag = "$type")]
enum Feature {
    #[serde(rename = "app.bsky.richtext.facet#mention")]
    Mention { did: Did },
    #[serde(rename = "app.bsky.richtext.facet#link")]
    Link { uri: String },
    #[serde(rename = "app.bsky.richtext.facet#tag")]
    Tag { tag: String },
    #[serde(other)]
    Unknown,
}

impl Write<'_> {
    pub(super) fn post(&self) -> Result<Claim, Reason> {
        let reference = format!("at://{}/{BLUESKY_POSTS}/{}", self.did, self.key);
        let Some(post) = self.parse::<PostRecord>()? else {
            return Ok((None, Action::Delete { post: reference }));
        };
        let (languages, tags) = (post.langs.unwrap_or_default(), post.tags.unwrap_or_default());
        let parent = post.reply.map(|reply| reply.parent.uri);
        let with_nul = self.text_with_nul();
        let written = with_nul.as_deref().unwrap_or(&post.text);
        // Each facet reads the text as written, so that is what must be short.
        check(fits(written, 300))?;
        let facets: Vec<_> =
            post.facets.into_iter().flatten().flat_map(|it| it.read(written)).collect();
        let marked = |kind| facets.iter().filter(move |it| it.kind == kind).map(|it| &it.value);
        check(languages.len() <= 3 && tags.len() <= 8)?;
        check(marked(FacetKind::Tag).chain(&tags).all(|tag| fits(tag, TAG_GRAPHEMES)))?;
        check(parent.as_ref().is_none_or(|uri| uri.is_post))?;

        let parent = parent.map(|uri| uri.text);
        let mut draft = Box::new(Draft {
            reference,
            author: self.did.to_owned(),
            cid: self.cid.map(str::to_owned),
            parent_author: parent
                .as_deref()
                .and_then(reference::repository)
                .map(|(did, _)| did.to_owned()),
            parent,
            tags: tag_names(marked(FacetKind::Tag).chain(&tags)),
            mentions: marked(FacetKind::Mention).cloned().collect(),
            // Values that start with "!" are a labeler's to give.
            self_labels: self_labels(post.labels)?
                .filter(|value| !value.starts_with('!'))
                .collect(),
            languages: languages.iter().map(Language::to_string).collect(),
            text: post.text,
            facets,
            ..Default::default()
        });
        post.embed.into_iter().for_each(|embed| embed.attach_to(&mut draft));
        Ok((Some(claimed_time(&post.created_at)?), Action::Post(draft)))
    }

    /// The text that the facets' offsets count in, if it may have had NUL taken out.
    fn text_with_nul(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Written {
            text: String,
        }
        let record = self.record.filter(|record| record.contains("\\u0000"))?;
        serde_json::from_str::<Written>(record).ok().map(|written| written.text)
    }
}

impl FacetRecord {
    /// Nothing if its range is not a stretch of `text`: some clients count in UTF-16.
    fn read(self, text: &str) -> impl Iterator<Item = Facet> + use<> {
        let [start, end] =
            [self.index.byte_start, self.index.byte_end].map(|it| usize::try_from(it).ok());
        let stored = |offset: Option<usize>| {
            Some(text.get(..offset?)?.bytes().filter(|it| *it != 0).count())
        };
        let range = stored(start)
            .zip(stored(end))
            .map(|(start, end)| start..end)
            .filter(|it| !it.is_empty());
        self.features.into_iter().filter_map(move |feature| {
            let (kind, value) = match feature {
                Feature::Mention { did } => (FacetKind::Mention, did.into()),
                Feature::Link { uri } if outbound::http_url(&uri).is_some() => {
                    (FacetKind::Link, uri)
                }
                Feature::Tag { tag } => (FacetKind::Tag, tag),
                Feature::Link { .. } | Feature::Unknown => return None,
            };
            Some(Facet { kind, range: range.clone()?, value })
        })
    }
}
