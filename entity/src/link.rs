//! What an account did to a post or to another account. Every kind has a table of the same shape.

macro_rules! link_entity {
    ($(#[$doc:meta])* $module:ident, $table:tt) => {
        $(#[$doc])*
        pub mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                #[sea_orm(primary_key, auto_increment = false)]
                pub actor: i64,
                /// Zero or less on the tombstone of a record that has a key.
                #[sea_orm(primary_key, auto_increment = false)]
                pub target: i64,
                /// The source's record key, where one pair can have several. Otherwise empty.
                #[sea_orm(primary_key, auto_increment = false)]
                pub key: String,
                /// Zero once withdrawn; the row stays so that an older event cannot bring it back.
                pub strength: i64,
                pub at: i64,
                pub version: i64,
                /// This row speaks for its pair in lists.
                pub listed: bool,
                /// It is listed and both ends are visible, so counters include it.
                pub counted: bool,
                /// Ranking points given to the target, so that undoing takes back exactly as many.
                pub points: i64,
                /// What the actor's engagement weighed when it was made.
                pub weight: i64,
                /// The points given at that weight, for `TOP`.
                pub merit: i64,
                /// The account whose esteem it raised.
                pub credited: Option<i64>,
                /// The account whose notifications list it, and the commit since which they have.
                pub notified: Option<i64>,
                pub notified_since: i64,
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

link_entity!(
    /// Likes and votes. The strength runs from -10,000 to 10,000.
    vote, "vote"
);
link_entity!(
    /// The rshares behind a Hive vote, as the strength.
    stake, "stake"
);
link_entity!(repost, "repost");
link_entity!(follow, "follow");
link_entity!(mute, "mute");
link_entity!(block, "block");
link_entity!(blacklist, "blacklist");
link_entity!(
    /// The actor takes on the target's mutes.
    mute_follow, "mute_follow"
);
link_entity!(
    /// The actor takes on the target's blacklist.
    blacklist_follow, "blacklist_follow"
);
link_entity!(
    /// To a community.
    subscription, "subscription"
);

/// A row of any of these tables.
pub type Link = vote::Model;
