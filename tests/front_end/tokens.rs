//! Issuing JWTs, as an app's own backend would.

use jsonwebtoken::{Algorithm, EncodingKey, Header};

use super::prelude::*;

pub const SECRET: &str = "test-jwt-secret-0123456789abcdef-0123456789abcdef-0123456789abcdef";

pub async fn serve_with_secret(store: &Store, flags: &[&str]) -> Server {
    Server::spawn(store, store.serve_command().env("FEEDLOOM_JWT_SECRET", SECRET).args(flags)).await
}

pub fn token(algorithm: Algorithm, key: &EncodingKey, claims: &Value) -> String {
    jsonwebtoken::encode(&Header::new(algorithm), claims, key).unwrap()
}

pub fn shared_key(secret: &str) -> EncodingKey {
    EncodingKey::from_secret(secret.as_bytes()).unwrap()
}

pub fn bearing(client: &Client, token: &str) -> Client {
    client.with_header("Authorization", &format!("Bearer {token}"))
}

pub fn claiming(client: &Client, claims: Value) -> Client {
    bearing(client, &token(Algorithm::HS256, &shared_key(SECRET), &claims))
}

pub fn signed_in(client: &Client, subject: &str) -> Client {
    claiming(client, json!({"sub": subject}))
}
