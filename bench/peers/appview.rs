//! Running the reference AppView's indexer, and checking Feedloom's counts against its rows.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sea_orm::{ConnectionTrait, DbBackend, Statement};
use serde_json::{Value, json};

use super::javascript;
use crate::client::{Client, Request};
use crate::process::{Database, Server};

/// Each is a Feedloom query, and SQL that gives every reference with the answer to expect.
/// They count rows, because the AppView's own counters race with each other and can end up behind.
const COUNTS: [(&str, &str); 2] = [
    (
        "query($ref: String!) { it: post(ref: $ref) { likeCount repostCount replyCount } }",
        r#"SELECT uri, json_build_object(
            'likeCount', coalesce(likes.count, 0),
            'repostCount', coalesce(reposts.count, 0),
            'replyCount', coalesce(replies.count, 0))::text
        FROM post
        LEFT JOIN (SELECT subject uri, count(*) FROM "like" GROUP BY 1) likes USING (uri)
        LEFT JOIN (SELECT subject uri, count(*) FROM repost GROUP BY 1) reposts USING (uri)
        LEFT JOIN (SELECT "replyParent" uri, count(*) FROM post GROUP BY 1) replies USING (uri)"#,
    ),
    (
        "query($ref: String!) { it: account(ref: $ref) { followerCount } }",
        r#"SELECT "subjectDid", json_build_object('followerCount', count(*))::text
        FROM follow GROUP BY 1"#,
    ),
];

/// The seconds that it took, without its start, its migrations or reading the file.
pub async fn index(database: &Database, commits: &Path) -> Result<f64> {
    let mut driver = javascript::driver("appview/index.js")?;
    let output = driver.arg(database.url()).arg(commits).spawn()?.wait_with_output().await?;
    ensure!(output.status.success(), "the AppView's indexer failed");
    Ok(str::from_utf8(&output.stdout)?.trim().parse()?)
}

/// Leaves out `deleted` posts: if one is made again, the AppView alone gives it back its likes.
pub async fn check_counts(
    appview: &Database,
    feedloom: &Database,
    deleted: &HashSet<String>,
) -> Result<()> {
    let (connection, server) = (appview.connect().await?, Server::start(feedloom, &[]).await?);
    let mut client = Client::connect(server.address).await?;
    for (query, sql) in COUNTS {
        let rows =
            connection.query_all_raw(Statement::from_string(DbBackend::Postgres, sql)).await?;
        rows.first().context("the AppView indexed too little; use more events")?;
        for row in rows {
            let (reference, expected): (String, String) = row.try_get_many_by_index()?;
            if !deleted.contains(&reference) {
                let request = Request::new(query, &json!({ "ref": reference }));
                let counts = client.data(&request).await?["it"].take();
                ensure!(
                    counts == serde_json::from_str::<Value>(&expected)?,
                    "{reference} has {counts} in Feedloom, and {expected} in the AppView"
                );
            }
        }
    }
    Ok(())
}
