//! What a post embeds, and the URLs of its blobs.

use feedloom_entity::post_content::{LinkCard, Media, MediaKind};
use serde::Deserialize;

use super::StrongRef;
use crate::event::Draft;
use crate::outbound;

#[derive(Deserialize)]
#[serde(tag = "$type")]
pub enum Embed {
    #[serde(rename = "app.bsky.embed.images", alias = "app.bsky.embed.images#main")]
    Images { images: Vec<Image> },
    #[serde(rename = "app.bsky.embed.gallery", alias = "app.bsky.embed.gallery#main")]
    Gallery { items: Vec<Image> },
    #[serde(rename = "app.bsky.embed.video", alias = "app.bsky.embed.video#main")]
    Video { video: Blob, alt: Option<String> },
    #[serde(rename = "app.bsky.embed.external", alias = "app.bsky.embed.external#main")]
    External { external: External },
    #[serde(rename = "app.bsky.embed.record", alias = "app.bsky.embed.record#main")]
    Record(Quote),
    #[serde(
        rename = "app.bsky.embed.recordWithMedia",
        alias = "app.bsky.embed.recordWithMedia#main"
    )]
    RecordWithMedia { record: Quote, media: Box<Embed> },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Image {
    /// A gallery may come to hold other things.
    image: Option<Blob>,
    alt: Option<String>,
}

#[derive(Deserialize)]
pub struct External {
    uri: String,
    title: String,
    description: String,
    thumb: Option<Blob>,
}

#[derive(Deserialize)]
pub struct Quote {
    record: StrongRef,
}

#[derive(Deserialize)]
pub struct Blob {
    #[serde(rename = "ref")]
    reference: Option<BlobLink>,
    /// Old records have this in place of `ref`.
    cid: Option<String>,
}

#[derive(Deserialize)]
struct BlobLink {
    #[serde(rename = "$link")]
    cid: String,
}

impl Blob {
    /// It goes into a URL, so it must be only a CID.
    fn cid(&self) -> Option<&str> {
        let cid = self.reference.as_ref().map(|link| &link.cid).or(self.cid.as_ref())?;
        Some(cid.as_str())
            .filter(|cid| !cid.is_empty() && cid.bytes().all(|it| it.is_ascii_alphanumeric()))
    }

    pub fn image_url(&self, preset: &str, did: &str) -> Option<String> {
        Some(format!("https://cdn.bsky.app/img/{preset}/plain/{did}/{}", self.cid()?))
    }

    fn video_url(&self, file: &str, did: &str) -> Option<String> {
        let did = did.replace('%', "%25").replace(':', "%3A");
        Some(format!("https://video.bsky.app/watch/{did}/{}/{file}", self.cid()?))
    }
}

impl Embed {
    pub fn attach_to(self, draft: &mut Draft) {
        let did = &draft.author;
        let media = |kind, [url, thumbnail_url]: [Option<String>; 2], alt: Option<String>| {
            Some(Media { kind, url: url?, thumbnail_url, alt: alt.filter(|alt| !alt.is_empty()) })
        };
        match self {
            Self::Images { images } | Self::Gallery { items: images } => {
                draft.media.extend(images.into_iter().filter_map(|Image { image, alt }| {
                    let urls = ["feed_fullsize", "feed_thumbnail"]
                        .map(|it| image.as_ref()?.image_url(it, did));
                    media(MediaKind::Image, urls, alt)
                }))
            }
            Self::Video { video, alt } => {
                let urls =
                    ["playlist.m3u8", "thumbnail.jpg"].map(|file| video.video_url(file, did));
                draft.media.extend(media(MediaKind::Video, urls, alt));
            }
            Self::External { external: External { uri, title, description, thumb } } => {
                let image_url = thumb.and_then(|blob| blob.image_url("feed_thumbnail", did));
                draft.link_card = outbound::http_url(&uri)
                    .map(|_| Box::new(LinkCard { url: uri, title, description, image_url }));
            }
            Self::Record(Quote { record }) => {
                draft.quoted = record.uri.is_post.then_some(record.uri.text)
            }
            Self::RecordWithMedia { record, media } => {
                media.attach_to(draft);
                Self::Record(record).attach_to(draft);
            }
            Self::Unknown => {}
        }
    }
}
