//! Which JWTs are accepted, and whom they name.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::Utc;
use jsonwebtoken::Algorithm::{
    self, ES256, ES384, EdDSA, HS256, HS384, HS512, PS256, RS256, RS512,
};
use jsonwebtoken::EncodingKey;
use rcgen::KeyPair;

use super::prelude::*;
use super::tokens::*;

const VIEWER: &str = "{ viewer { ref } }";

async fn assert_reads_as(client: &Client, account: &str) {
    let expected = json!({"ref": full_ref(account)});
    assert_eq!(client.data(VIEWER).await["viewer"], expected);
    assert_eq!(client.subscribe(VIEWER).await.next().await, expected);
}

/// Even a public query fails, so that a client learns to sign in again.
async fn assert_refused(client: &Client) {
    let query = latest().first(1, None);
    client.query(&query).await.expect_error("UNAUTHENTICATED");
    client.subscribe(&query).await.expect_error("UNAUTHENTICATED").await;
}

async fn serve_ann(flags: &[&str], store: Store) -> Server {
    let server = serve_with_secret(&store, flags).await;
    server.publish(&[profile("ann", "Ann")]).await;
    server
}

fn encoded(part: Value) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(part.to_string())
}

#[tokio::test]
async fn a_secret_accepts_only_what_it_signed() {
    let server = serve_ann(&[], Store::new(Sqlite).await).await;
    let claims = json!({"sub": "ann"});
    for algorithm in [HS256, HS384, HS512] {
        let token = token(algorithm, &shared_key(SECRET), &claims);
        assert_reads_as(&bearing(&server, &token), "ann").await;
    }
    let bobs = token(HS256, &shared_key(SECRET), &json!({"sub": "bob"}));
    let payload = encoded(claims.clone());
    for bad in [
        token(HS256, &shared_key(&SECRET.replace('0', "1")), &claims),
        token(HS256, &shared_key(SECRET), &json!({"name": "ann"})),
        bobs.replace(bobs.split('.').nth(1).unwrap(), &payload),
        format!("{}.{payload}.", encoded(json!({"alg": "none"}))),
        format!("{}.{payload}.", encoded(json!({"alg": "HS256"}))),
        "a.b.c".to_owned(),
        SECRET.to_owned(),
    ] {
        assert_refused(&bearing(&server, &bad)).await;
    }
}

#[tokio::test]
async fn a_token_names_nobody_when_no_key_is_configured() {
    let server = Server::start(Sqlite).await;
    server.publish(&[profile("ann", "Ann")]).await;
    assert_eq!(signed_in(&server, "ann").data(VIEWER).await["viewer"], Value::Null);
}

fn private_key(algorithm: Algorithm, pair: &KeyPair) -> EncodingKey {
    let read = match algorithm {
        ES256 | ES384 => EncodingKey::from_ec_pem,
        EdDSA => EncodingKey::from_ed_pem,
        _ => EncodingKey::from_rsa_pem,
    };
    read(pair.serialize_pem().as_bytes()).unwrap()
}

#[tokio::test]
async fn each_kind_of_public_key_accepts_only_its_own_pairs_tokens() {
    let store = Store::new(Sqlite).await;
    store.import(&[profile("ann", "Ann")]).await;
    store.write("feedloom.toml", "[jwt]\npublic_key = \"jwt.pem\"\n");
    let claims = json!({"sub": "ann"});
    for (kind, algorithms, given_as) in [
        (&rcgen::PKCS_RSA_SHA256, &[RS256, RS512, PS256][..], "text"),
        (&rcgen::PKCS_ECDSA_P256_SHA256, &[ES256], "path"),
        (&rcgen::PKCS_ECDSA_P384_SHA384, &[ES384], "text"),
        (&rcgen::PKCS_ED25519, &[EdDSA], "config"),
    ] {
        let [pair, other_pair] = [(); 2].map(|()| KeyPair::generate_for(kind).unwrap());
        let pem = pair.public_key_pem();
        store.write("jwt.pem", &pem);
        let mut command = store.serve_command();
        match given_as {
            "text" => command.env("FEEDLOOM_JWT_PUBLIC_KEY", &pem),
            "path" => command.env("FEEDLOOM_JWT_PUBLIC_KEY", "jwt.pem"),
            _ => command.args(["--config", "feedloom.toml"]),
        };
        let server = Server::spawn(&store, &mut command).await;
        for &algorithm in algorithms {
            let signed_by =
                |pair| bearing(&server, &token(algorithm, &private_key(algorithm, pair), &claims));
            assert_reads_as(&signed_by(&pair), "ann").await;
            assert_refused(&signed_by(&other_pair)).await;
        }
        // Anyone can sign with the public key as if it were a secret.
        let confused = token(HS256, &shared_key(&pem), &claims);
        let unsigned = format!("{}.{}.", encoded(json!({"alg": "none"})), encoded(claims.clone()));
        for bad in [confused, unsigned] {
            assert_refused(&bearing(&server, &bad)).await;
        }
    }
}

#[tokio::test]
async fn an_unusable_key_stops_the_server_from_starting() {
    let store = Store::new(Sqlite).await;
    store.write("junk.pem", "junk");
    store.write("good.pem", KeyPair::generate().unwrap().public_key_pem());
    for (path, secret, cause) in [
        ("junk.pem", None, "PEM"),
        ("absent.pem", None, "absent.pem"),
        ("good.pem", Some(SECRET), "not both"),
    ] {
        let mut command = store.serve_command();
        command.env("FEEDLOOM_JWT_PUBLIC_KEY", path);
        command.envs(secret.map(|secret| ("FEEDLOOM_JWT_SECRET", secret)));
        let stderr = finish(&mut command).await.expect_failure().stderr;
        assert_contains(&stderr, cause);
        assert!(!stderr.contains(SECRET));
    }
}

#[tokio::test]
async fn a_token_works_only_in_its_time_even_on_an_open_subscription() {
    let server = serve_ann(&[], Store::new(Sqlite).await).await;
    let now = Utc::now().timestamp();
    let timed = |claim: &str, time: Value| claiming(&server, json!({"sub": "ann", claim: time}));
    // This one has only its leeway left.
    let expiring = timed("exp", json!(now));
    let mut live = expiring.new_posts("", &server.live_cursor().await).await;
    server.publish(&[post("before", "bob")]).await;
    assert_eq!(edge_item(&live.next().await), "before");

    for (claim, time) in [("exp", now + 600), ("nbf", now - 600), ("nbf", now + 3)] {
        assert_reads_as(&timed(claim, json!(time)), "ann").await;
    }
    for (claim, time) in
        [("exp", json!(now - 60)), ("nbf", json!(now + 600)), ("exp", json!("soon"))]
    {
        assert_refused(&timed(claim, time)).await;
    }

    wait_until("the token to expire", async || expiring.query(VIEWER).await.code().is_some()).await;
    server.publish(&[post("after", "bob")]).await;
    assert_contains(&live.expect_error("UNAUTHENTICATED").await, "expired");
    live.start("2", "subscription { notifications { kind } }").await;
    live.expect_error("UNAUTHENTICATED").await;
}

#[tokio::test]
async fn audience_and_issuer_must_match_the_config() {
    let store = Store::new(Sqlite).await;
    let unconfigured = serve_ann(&[], store.clone()).await;
    assert_refused(&claiming(&unconfigured, json!({"sub": "ann", "aud": "feedloom"}))).await;
    assert_reads_as(&claiming(&unconfigured, json!({"sub": "ann", "iss": "any"})), "ann").await;

    store.write("feedloom.toml", "[jwt]\naudience = \"feedloom\"\nissuer = \"us\"\n");
    let server = serve_ann(&["--config", "feedloom.toml"], store).await;
    for audience in [json!("feedloom"), json!(["other", "feedloom"])] {
        let client = claiming(&server, json!({"sub": "ann", "aud": audience, "iss": "us"}));
        assert_reads_as(&client, "ann").await;
    }
    for claims in [
        json!({"sub": "ann", "aud": "other", "iss": "us"}),
        json!({"sub": "ann", "aud": "feedloom", "iss": "them"}),
        json!({"sub": "ann", "aud": "feedloom"}),
        json!({"sub": "ann", "iss": "us"}),
    ] {
        assert_refused(&claiming(&server, claims)).await;
    }
}

#[tokio::test]
async fn a_subject_names_exactly_one_account_and_grants_nothing_else() {
    let server = serve_ann(&[], Store::new(Sqlite).await).await;
    server.publish(&["Bob", "bob", "42"].map(|id| profile(id, "Someone"))).await;
    server.store.import_as("hive", &[chain_block(0, &[comment("cat/p", "art", "Hi")])]).await;
    for (subject, account) in [("Bob", "Bob"), ("bob", "bob"), ("hive:cat", "hive:cat")] {
        assert_reads_as(&signed_in(&server, subject), account).await;
    }
    assert_reads_as(&claiming(&server, json!({"sub": 42})), "42").await;
    // Someone who registers a look-alike id must not become its original.
    for subject in ["Ann", "@ann", "ann ", "app:ann", "cat", "unknown"] {
        let viewer = signed_in(&server, subject).data(VIEWER).await;
        assert_eq!(viewer["viewer"], Value::Null, "{subject:?}");
    }

    let ann = signed_in(&server, "ann");
    assert_reads_as(&ann.with_header("X-Viewer", "app:bob"), "ann").await;
    ann.try_publish(&[post("p", "ann")]).await.expect_error("UNAUTHENTICATED");
    ann.query("{ actions { nodes { id } } }").await.expect_error("UNAUTHENTICATED");
}

#[tokio::test]
async fn a_token_shows_the_bluesky_accounts_that_hide_from_the_public() {
    let store = Store::new(Sqlite).await;
    let shy = sky::describes(1, ANN, json!({"labels": sky::self_labels(&["!no-unauthenticated"])}));
    sky::import_events(&store, &[sky::writes(0, ANN, "p"), shy]).await;
    let server = serve_with_secret(&store, &[]).await;
    for list in [latest(), recommended(), search("hi")] {
        assert_eq!(signed_in(&server, "ann").list(&list).await, [uri(ANN, "p")]);
        assert_eq!(server.list(&list).await, NOTHING);
    }
}
