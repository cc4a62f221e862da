//! Which texts a search matches. Both databases must give these same answers.

use super::prelude::*;

on_both_databases!(words_and_phrases_match_in_any_script, whatever_is_typed_is_plain_text);

/// Each text is a post, and the first is the newest.
async fn serve_texts(backend: Backend, texts: &[(&str, &str)]) -> Server {
    let server = Server::start(backend).await;
    let write = |((id, text), n): (&(&str, &str), i64)| post(id, "ann").text(text).at(n);
    server.publish(&Vec::from_iter(texts.iter().rev().zip(0..).map(write))).await;
    server
}

async fn assert_finds(client: &Client, cases: &[(&str, &[&str])]) {
    for (query, expected) in cases {
        assert_eq!(client.list(&search(query)).await, *expected, "for {query:?}");
    }
}

async fn words_and_phrases_match_in_any_script(backend: Backend) {
    let texts = [
        ("fox", "The quick brown fox, running."),
        ("bear", "A brown, quick bear"),
        ("french", "Crème BRÛLÉE au cafe\u{301}"),
        ("german", "Straße in Łódź"),
        ("russian", "Привет, МИР"),
        ("tokyo", "東京都でRustのバグを直した"),
        ("kyoto", "京都の東、ハグ"),
        ("korean", "안녕하세요 여러분"),
        ("thai", "สวัสดีครับ"),
        ("emoji", "Party🎉🎂 ❤\u{fe0f}"),
        ("wide", "ＦＵＬＬ　ｗｉｄｔｈ １２３"),
    ];
    let server = serve_texts(backend, &texts).await;
    server
        .publish(&[post("titled", "ann").with("title", "Grand Heading").text("body words")])
        .await;
    assert_finds(
        &server,
        &[
            ("QUICK brown", &["fox", "bear"]),
            ("brown fox", &["fox"]),
            ("fox bear", &[]),
            ("\"quick brown\"", &["fox"]),
            ("“brown quick” bear", &["bear"]),
            ("\"quick fox\"", &[]),
            ("the", &["fox"]),
            ("run", &[]),
            ("foxes", &[]),
            ("creme brulee CAFÉ", &["french"]),
            ("strasse lodz", &["german"]),
            ("мир привет", &["russian"]),
            ("京都", &["tokyo", "kyoto"]),
            ("東京", &["tokyo"]),
            ("東 京", &["tokyo", "kyoto"]),
            ("rust", &["tokyo"]),
            ("ﾊﾞｸﾞ", &["tokyo"]),
            ("ハグ", &["kyoto"]),
            ("하세", &["korean"]),
            ("ครับ", &["thai"]),
            ("🎂", &["emoji"]),
            ("party ❤", &["emoji"]),
            ("🎂🎉", &[]),
            ("full 123", &["wide"]),
            ("heading body", &["titled"]),
            ("\"heading body\"", &[]),
        ],
    )
    .await;
}

async fn whatever_is_typed_is_plain_text(backend: Backend) {
    let long_word = "x".repeat(3_000);
    let texts = [
        ("both", "cats and dogs"),
        ("either", "cats or dogs, not near"),
        ("cats", "cats"),
        ("mail", "My e-mail isn't here"),
        ("apart", "mail e"),
        ("nul", "ze\0ro byte"),
        ("long", &format!("{long_word} tail")),
    ];
    let server = serve_texts(backend, &texts).await;
    let all_cats = &["both", "either", "cats"];
    assert_finds(
        &server,
        &[
            ("cats AND dogs", &["both"]),
            ("cats OR dogs", &["either"]),
            ("cats NOT dogs", &["either"]),
            ("NEAR(cats dogs)", &[]),
            ("cats -dogs", &["both", "either"]),
            ("cats | !dogs", &["both", "either"]),
            ("cats <-> dogs", &["both", "either"]),
            ("cat*", &[]),
            ("cat:*", &[]),
            ("c_ts", &[]),
            ("text:cats", &[]),
            ("^cats", all_cats),
            ("\"cats", all_cats),
            ("('cats'\\ & {", all_cats),
            ("cats'; --", all_cats),
            ("e-mail", &["mail"]),
            ("isn’t", &["mail"]),
            ("zero", &["nul"]),
            ("ze\0ro", &["nul"]),
            ("tail", &["long"]),
            (&long_word[..40], &[]),
            ("§napp", &[]),
        ],
    )
    .await;
    for wordless in ["", " ", "\0", "\"\"", "%", "*", "\\", "'", "\u{301}", "\u{200d}", "§"] {
        assert_eq!(server.list(&search(wordless)).await, NOTHING, "for {wordless:?}");
    }
    assert_eq!(server.list(&search(&numbered("w", 0..100).join(" "))).await, NOTHING);
    server.query(&search(&"a".repeat(1_025)).first(1, None)).await.expect_error("BAD_USER_INPUT");
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn flags_and_symbols_are_emoji_too() {
    let emoji = ["🇯🇵", "🇫🇷", "⭐", "⏰", "🆗", "👍🏽", "👩‍💻"];
    let server = serve_texts(Sqlite, &emoji.map(|it| (it, it))).await;
    let mut found = Vec::new();
    for query in emoji {
        found.extend(server.list(&search(query)).await);
    }
    assert_eq!(found, emoji);
}
