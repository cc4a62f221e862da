use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer as int, big_integer_null as int_null, blob, boolean, small_integer,
    small_integer_null, text, text_null,
};
use sea_orm_migration::sea_orm::DbBackend;

use crate::table::NewTable;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in
            [accounts(), communities(), ads(), posts(), links(), lists(), labels(), bookkeeping()]
                .into_iter()
                .flatten()
        {
            table.create(manager).await?;
        }
        manager
            .get_connection()
            .execute_unprepared(search(manager.get_database_backend()))
            .await
            .map(drop)
    }
}

/// Each database's own full-text index. It is given words, and keeps no text.
fn search(backend: DbBackend) -> &'static str {
    if backend == DbBackend::Sqlite {
        return "CREATE VIRTUAL TABLE search USING fts5(post UNINDEXED, words, tokenize = ascii, \
            content = '', contentless_delete = 1, contentless_unindexed = 1)";
    }
    // Every search reads the whole list of pending entries, so it is kept short.
    "CREATE TABLE search (key BIGINT PRIMARY KEY, post BIGINT NOT NULL, words TSVECTOR NOT NULL); \
     CREATE INDEX search_by_words ON search USING gin (words) WITH (gin_pending_list_limit = 1024)"
}

fn accounts() -> Vec<NewTable> {
    vec![
        NewTable::new("account", &["id"])
            .columns(&["id"], int)
            .columns(&["reference"], text)
            .columns(&["network"], small_integer)
            .columns(&["name_key", "handle"], text_null)
            .columns(&["failed_look_ups"], int)
            .columns(
                &["handle_version", "look_up_at", "void_before", "voided_at", "erased_at"],
                int_null,
            )
            .columns(&["profile_version", "status_version", "labels_expire_at"], int_null)
            .columns(&["fallback_version", "created_version"], int_null)
            .columns(&["inactive", "unborn", "backfilled", "profile_removed"], boolean)
            .columns(&["labels", "resets", "profile", "fallback_profile"], blob)
            .unique(&["reference"])
            .index_where(&["name_key"], "name_key IS NOT NULL")
            .index_where(&["look_up_at"], "look_up_at IS NOT NULL")
            .index_where(&["labels_expire_at"], "labels_expire_at IS NOT NULL"),
        NewTable::new("account_tally", &["account"])
            .columns(&["account", "followers", "following", "posts", "subscribers"], int)
            .columns(&["reputation", "reputation_version"], int_null),
        NewTable::new("renown", &["account"])
            .columns(&["account", "esteem"], int)
            .columns(&["active_since"], int_null),
    ]
}

fn communities() -> Vec<NewTable> {
    vec![
        NewTable::new("community", &["account"])
            .columns(&["account", "staff"], int)
            .columns(&["version", "snapshot_version"], int_null)
            .columns(&["property_versions"], blob)
            .columns(&["kind"], small_integer_null)
            .columns(&["roles_are_known", "nsfw"], boolean)
            .columns(
                &["title", "about", "description", "rules", "language", "settings"],
                text_null,
            ),
        NewTable::new("community_role", &["community", "account"])
            .columns(&["community", "account"], int)
            .columns(&["role"], small_integer)
            .columns(&["role_version", "title_version"], int_null)
            .columns(&["title"], text_null),
    ]
}

fn ads() -> Vec<NewTable> {
    vec![
        NewTable::new("ad", &["post"])
            .columns(&["post", "community", "author", "rank", "minutes", "bid", "paid"], int)
            .columns(&["approved_at", "starts_at"], int)
            .columns(&["asked_start", "decided_at"], int_null)
            .columns(&["state", "token"], small_integer)
            .columns(&["is_marked", "declines_payout", "needs_review"], boolean)
            .columns(&["notes"], text_null)
            .index(&["community", "state", "rank", "post"])
            .index(&["author", "post"]),
        NewTable::new("ad_settings", &["community"])
            .columns(&["community"], int)
            .columns(&["min_bid", "min_time_bid", "max_time_bid", "max_time_active"], int_null)
            .columns(&["scheduled_delay", "scheduled_timeout", "version"], int_null)
            .columns(&["token"], small_integer)
            .columns(&["enabled", "burn"], boolean),
    ]
}

fn posts() -> Vec<NewTable> {
    vec![
        NewTable::new("post", &["id"])
            .columns(&["id", "serial", "depth", "created_at", "reply_points", "quote_points"], int)
            .columns(
                &["version", "created_version", "cleared_version", "author", "parent", "quoted"],
                int_null,
            )
            .columns(&["parent_author", "community", "labels_expire_at", "shown_since"], int_null)
            .columns(&["aging_since", "cid", "root", "quoted_author"], int_null)
            .columns(&["weight", "reply_merit", "quote_merit"], int)
            .columns(&["network", "state"], small_integer)
            .columns(
                &["closes_cycle", "paid_out", "shown", "withheld", "has_media", "is_ad"],
                boolean,
            )
            .columns(&["reference"], text)
            .columns(&["category"], text_null)
            .columns(&["languages", "topics", "labels", "shown_labels"], blob)
            .unique(&["reference"])
            .index_where(&["author", "id"], "author IS NOT NULL")
            .index_where(&["parent", "created_at", "id"], "parent IS NOT NULL")
            .index_where(&["quoted"], "quoted IS NOT NULL")
            .index_where(&["aging_since"], "aging_since IS NOT NULL")
            .index_where(&["labels_expire_at"], "labels_expire_at IS NOT NULL"),
        NewTable::new("post_content", &["post"])
            .columns(&["post"], int)
            .columns(&["edited_at", "last_patch"], int_null)
            .columns(&["tags", "media", "facets", "link_card"], blob)
            .columns(&["title", "url", "extra"], text_null)
            .columns(&["text"], text),
        NewTable::new("post_tally", &["post"])
            .columns(
                &["post", "likes", "downvotes", "reposts", "quotes", "replies", "descendants"],
                int,
            )
            .columns(&["points", "merit", "stakes", "rshares", "pending_payout"], int)
            .columns(&["payout_version"], int_null)
            .columns(&["hot", "hot_since", "trending", "trending_since"], int)
            .columns(&["top", "top_since", "recommended", "recommended_since"], int),
    ]
}

fn links() -> Vec<NewTable> {
    let link = |name| {
        NewTable::new(name, &["actor", "target", "key"])
            .columns(&["actor", "target"], int)
            .columns(&["key"], text)
            .columns(
                &["strength", "at", "version", "points", "weight", "merit", "notified_since"],
                int,
            )
            .columns(&["credited", "notified"], int_null)
            .columns(&["listed", "counted"], boolean)
            .index(&["target", "at", "actor"])
            .index_where(&["actor", "key"], "key <> ''")
            .index_where(&["at"], "strength = 0 AND key <> ''")
    };
    let two_way = |name| link(name).index_where(&["actor", "at", "target"], "listed");
    let notifying = |table: NewTable| {
        table.index_where(&["notified", "at", "actor", "target"], "notified IS NOT NULL")
    };
    vec![
        notifying(two_way("vote")),
        link("stake"),
        notifying(link("repost")),
        two_way("block"),
        two_way("follow"),
        two_way("mute"),
        two_way("blacklist"),
        two_way("mute_follow"),
        two_way("blacklist_follow"),
        two_way("subscription"),
    ]
}

fn lists() -> Vec<NewTable> {
    vec![
        NewTable::new("topic", &["id"])
            .columns(&["id"], int)
            .columns(&["name"], text)
            .unique(&["name"]),
        NewTable::new("feed_entry", &["list", "rank", "at", "serial"])
            .columns(&["list", "rank", "at", "serial", "post", "since"], int),
        NewTable::new("past_entry", &["era", "list", "rank", "at", "serial", "until"])
            .columns(&["era", "list", "rank", "at", "serial", "until", "post", "since"], int),
        NewTable::new("change", &["seq"])
            .columns(&["seq", "post", "serial"], int)
            .columns(&["network"], small_integer)
            .columns(&["restored"], boolean)
            .columns(&["notices", "before", "after"], blob),
    ]
}

fn labels() -> Vec<NewTable> {
    vec![
        NewTable::new("label", &["id"])
            .columns(&["id", "seq", "signed_at", "subject", "at"], int)
            .columns(&["expires_at"], int_null)
            .columns(&["network", "subject_kind"], small_integer)
            .columns(&["negated"], boolean)
            .columns(&["labeler", "value"], text)
            .columns(&["cid", "moderator", "note"], text_null)
            .unique(&["labeler", "seq", "subject", "subject_kind", "value", "signed_at"])
            .index(&["subject", "id"])
            .index(&["labeler", "id"])
            .index(&["network", "id"]),
        NewTable::new("label_account", &["account", "label"]).columns(&["account", "label"], int),
        NewTable::new("action", &["id"])
            .columns(&["id", "label", "queued_at", "due_at", "attempts"], int)
            .columns(&["issued_at"], int_null)
            .columns(&["change", "kind", "state"], small_integer)
            .columns(&["is_released"], boolean)
            .columns(&["account", "target"], text)
            .columns(&["detail"], text_null)
            .index(&["label", "id"])
            .index(&["state", "id"])
            .index_where(&["kind", "due_at"], "state <= 1")
            .index_where(&["account", "kind", "target", "id"], "state <= 1")
            .index_where(&["account", "kind", "target"], "issued_at IS NOT NULL")
            .index_where(&["kind", "issued_at"], "issued_at IS NOT NULL"),
    ]
}

fn bookkeeping() -> Vec<NewTable> {
    vec![
        NewTable::new("head", &["store_id"])
            .columns(&["store_id", "last_commit", "last_change", "expired_change"], int)
            .columns(&["era", "era_started_at", "oldest_era"], int)
            .columns(&["last_account", "last_post", "last_serial", "last_topic", "last_label"], int)
            .columns(&["last_action", "last_stake_at"], int)
            .columns(&["pruned_stake_version"], int_null)
            .columns(&["served"], boolean)
            .columns(&["secret"], blob),
        NewTable::new("commit_log", &["id"]).columns(&["id"], int).columns(&["touched"], blob),
        NewTable::new("ballast", &["id"]).columns(&["id"], int).columns(&["bytes"], blob),
        NewTable::new("era", &["id"]).columns(&["id", "started_at", "after_change"], int),
        NewTable::new("settlement", &["subject_kind", "subject"])
            .columns(&["subject_kind"], small_integer)
            .columns(&["subject", "stage", "after_at", "after_id"], int),
        NewTable::new("source", &["name"])
            .columns(&["name"], text)
            .columns(&["position"], int)
            .columns(&["time"], int_null)
            .columns(&["host", "block_id"], text_null)
            .columns(&["gaps"], blob)
            .columns(&["expects_rewards"], boolean),
        NewTable::new("import_run", &["input", "first"])
            .columns(&["input", "first"], int)
            .columns(&["digests"], blob),
    ]
}
