//! What a post holds: facets, embeds and self-labels.

use super::prelude::*;

on_both_databases!(facets_replies_and_quotes_are_indexed, embeds_come_back_as_usable_urls);

const FACETS: &str = "facets { kind byteStart byteEnd text value }";

fn facet(start: usize, end: usize, kind: &str, value: &str) -> Value {
    let field = match kind {
        "mention" => "did",
        "link" => "uri",
        _ => "tag",
    };
    json!({
        "index": {"byteStart": start, "byteEnd": end},
        "features": [{"$type": format!("app.bsky.richtext.facet#{kind}"), field: value}],
    })
}

fn with_facets(text: &str, facets: &[Value]) -> Value {
    writes(0, ANN, "p").with("text", json!(text)).with("facets", json!(facets))
}

fn embed(kind: &str, mut fields: Value) -> Value {
    fields["$type"] = json!(format!("app.bsky.embed.{kind}"));
    fields
}

fn blob(mime_type: &str) -> Value {
    json!({"$type": "blob", "ref": {"$link": CID}, "mimeType": mime_type, "size": 9})
}

fn card(url: &str) -> Value {
    embed("external", json!({"external": {"uri": url, "title": "Title", "description": "About"}}))
}

fn image_url(preset: &str) -> String {
    format!("https://cdn.bsky.app/img/{preset}/plain/{ANN}/{CID}")
}

/// These fields of a post with each embed.
async fn embedded(backend: Backend, embeds: &[Value], fields: &str) -> Vec<Value> {
    let post =
        |(embed, n): (&Value, i64)| writes(n, ANN, &format!("p{n}")).with("embed", embed.clone());
    let events: Vec<_> = embeds.iter().zip(0..).map(post).collect();
    let mut posts = serve_events(backend, &events).await.nodes("latest", fields).await;
    assert_eq!(posts.len(), embeds.len());
    posts.reverse();
    posts
}

async fn facets_replies_and_quotes_are_indexed(backend: Backend) {
    let post = uri(ANN, "p");
    let facets = [facet(0, 4, "mention", BOB), facet(5, 9, "tag", "Art")];
    let events = [
        with_facets("@bob #Art #plain", &facets)
            .with("langs", json!(["en-GB", "ja"]))
            .with("tags", json!(["extra"])),
        answers(1, BOB, "re", &post).with("text", json!("")),
        writes(2, BOB, "quote")
            .with("embed", embed("record", json!({"record": strong_ref(&post)}))),
    ];
    let server = serve_events(backend, &events).await;

    let in_language = |language| latest().filter(&format!("language: \"{language}\""));
    for list in [mentions(BOB), tag("art"), tag("extra"), in_language("en"), in_language("ja")] {
        assert_eq!(server.list(&list).await, [post.as_str()], "{list:?}");
    }
    assert_eq!(server.list(&tag("plain")).await, NOTHING);
    assert_eq!(server.list(&replies(&post)).await, [uri(BOB, "re")]);
    assert_eq!(server.linked(&uri(BOB, "re"), "parent").await, post);
    assert_eq!(server.linked(&uri(BOB, "quote"), "quoted").await, post);
    assert_eq!(server.field(&post, "languages").await, json!(["en-GB", "ja"]));
}

#[tokio::test]
async fn facets_are_placed_by_utf8_offset() {
    let facets = [
        facet(5, 9, "mention", BOB),
        facet(13, 19, "link", "https://example.com/full"),
        facet(20, 27, "tag", "日本"),
    ];
    let server = serve_events(Sqlite, &[with_facets("🦋 @bob é ex.com #日本", &facets)]).await;
    let shown = |kind, start, end, text, value| {
        json!({
            "kind": kind, "byteStart": start, "byteEnd": end, "text": text, "value": value,
        })
    };
    assert_eq!(
        server.field(&uri(ANN, "p"), FACETS).await,
        json!([
            shown("MENTION", 5, 9, "@bob", BOB),
            shown("LINK", 13, 19, "ex.com", "https://example.com/full"),
            shown("TAG", 20, 27, "#日本", "日本"),
        ])
    );
}

#[tokio::test]
async fn an_unusable_facet_is_dropped_and_its_post_kept() {
    let facets = [
        facet(5, 5, "tag", "empty"),
        facet(7, 5, "tag", "backwards"),
        facet(5, 10, "tag", "beyond"),
        facet(40, 50, "mention", BOB),
        facet(1, 4, "tag", "split"),
        facet(0, 2, "tag", "split"),
        facet(5, 9, "link", "javascript:alert(1)"),
        facet(5, 9, "link", "ftp://example.com/file"),
        facet(5, 9, "sparkle", "unknown"),
        facet(5, 9, "link", "http://example.com/"),
    ];
    let server = serve_events(Sqlite, &[with_facets("🦋 text", &facets)]).await;
    assert_eq!(
        server.post(&uri(ANN, "p"), "tags facets { text value }").await,
        json!({"tags": [], "facets": [{"text": "text", "value": "http://example.com/"}]})
    );
    assert_eq!(server.list(&mentions(BOB)).await, NOTHING);
}

#[tokio::test]
async fn a_facet_never_points_at_the_wrong_text_once_nul_is_removed() {
    let post = with_facets("a\0 #art and", &[facet(3, 7, "tag", "art")]);
    let post =
        serve_events(Sqlite, &[post]).await.post(&uri(ANN, "p"), "text facets { text }").await;
    assert_eq!(post["text"], "a #art and");
    assert!(array(&post["facets"]).iter().all(|facet| facet["text"] == "#art"), "{post}");
}

async fn embeds_come_back_as_usable_urls(backend: Backend) {
    let old_blob = json!({"cid": CID, "mimeType": "image/png"});
    let images =
        json!([{"image": blob("image/png"), "alt": "A cat"}, {"image": old_blob, "alt": ""}]);
    let pictures = embed("images", json!({"images": images}));
    let video = embed("video", json!({"video": blob("video/mp4"), "alt": "A dog"}));
    let mut illustrated = card("https://example.com/a");
    illustrated["external"]["thumb"] = blob("image/png");
    let beside_quote = |media: &Value| {
        let record = json!({"record": strong_ref(&uri(BOB, "unseen"))});
        embed("recordWithMedia", json!({"record": record, "media": media}))
    };
    let embeds = [
        pictures.clone(),
        embed("gallery", json!({"items": images})),
        video.clone(),
        illustrated.clone(),
        card("http://example.com/b"),
        beside_quote(&pictures),
        beside_quote(&video),
        beside_quote(&illustrated),
    ];
    let fields = "media { kind url thumbnailUrl alt } linkCard { url title description imageUrl } \
                  quoted { ... on UnavailablePost { ref } }";

    let image = |alt: Option<&str>| {
        let (url, thumbnail) = (image_url("feed_fullsize"), image_url("feed_thumbnail"));
        json!({"kind": "IMAGE", "url": url, "thumbnailUrl": thumbnail, "alt": alt})
    };
    let pictures = json!([image(Some("A cat")), image(None)]);
    let watch = format!("https://video.bsky.app/watch/{}/{CID}", ANN.replace(':', "%3A"));
    let video = json!([{
        "kind": "VIDEO", "url": format!("{watch}/playlist.m3u8"),
        "thumbnailUrl": format!("{watch}/thumbnail.jpg"), "alt": "A dog",
    }]);
    let link = |url: &str, image: Option<String>| {
        json!({
            "url": url, "title": "Title", "description": "About", "imageUrl": image,
        })
    };
    let illustrated = link("https://example.com/a", Some(image_url("feed_thumbnail")));
    let (none, null, quote) = (json!([]), Value::Null, json!({"ref": uri(BOB, "unseen")}));
    let expected = [
        (&pictures, &null, &null),
        (&pictures, &null, &null),
        (&video, &null, &null),
        (&none, &illustrated, &null),
        (&none, &link("http://example.com/b", None), &null),
        (&pictures, &null, &quote),
        (&video, &null, &quote),
        (&none, &illustrated, &quote),
    ];
    for (post, expected) in embedded(backend, &embeds, fields).await.iter().zip(expected) {
        assert_eq!((&post["media"], &post["linkCard"], &post["quoted"]), expected);
    }
}

#[tokio::test]
async fn an_unknown_or_unusable_embed_is_dropped_and_its_post_kept() {
    let list = format!("at://{BOB}/app.bsky.graph.list/l");
    let embeds = [
        json!({"$type": "com.example.embed.poll", "images": 7, "external": ["yes", "no"]}),
        embed("record", json!({"record": strong_ref(&list)})),
        card("javascript:alert(1)"),
        card("data:text/html,hello"),
    ];
    for post in
        embedded(Sqlite, &embeds, "media { url } linkCard { url } quoted { __typename }").await
    {
        assert_eq!(post, json!({"media": [], "linkCard": null, "quoted": null}));
    }
}

#[tokio::test]
async fn self_labels_apply_except_those_that_only_a_labeler_may_give() {
    let labelled =
        |second, key, values| writes(second, ANN, key).with("labels", self_labels(values));
    let events = [labelled(0, "adult", &["porn"]), labelled(1, "bold", &["!hide", "nudity"])];
    let server = serve_events(Sqlite, &events).await;
    assert_eq!(
        server.nodes("latest", "ref labels { labeler value }").await,
        [json!({"ref": uri(ANN, "bold"), "labels": [{"labeler": ANN, "value": "nudity"}]})]
    );
    assert_eq!(server.list(&latest().filter("hideLabels: []")).await.len(), 2);
}
