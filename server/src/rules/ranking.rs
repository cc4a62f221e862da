//! Scores: `sign(w) * log10(max(|w|, 1)) + t / T`, from event time alone.

use feedloom_entity::link::Link;
use feedloom_entity::{Network, post, post_tally, renown};

use crate::event::{FULL_STRENGTH, LinkKind};
use crate::time::{Micros, SECOND};

/// `T`: the seconds of youth that are worth ten times the engagement.
const HOT_SECONDS: f64 = 10_000.0;
const TRENDING_SECONDS: f64 = 240_000.0;

const LIKE: i64 = FULL_STRENGTH;
/// A repost, quote or reply costs its author more than a like, and shows the post to more people.
const SHARE: i64 = 2 * LIKE;
const RSHARES_PER_UNIT: f64 = 1e7;

const DAY: Micros = 24 * 3600 * SECOND;
/// Past these, an account's engagement weighs no more.
const FULL_AGE_DAYS: i64 = 63;
const FULL_ESTEEM: i64 = 32;

/// Engagement counts in steps of 1/64, so that most likes of a popular post move no entry.
const MAGNITUDE_STEPS: f64 = 64.0;
/// Makes a score an integer. It loses nothing of an `f32` score dated after 1971.
const RANK_STEPS: f64 = 65_536.0;

/// The points that a counted link gives its post.
pub fn link_points(kind: LinkKind, link: &Link, post: &post::Model) -> i64 {
    match kind {
        // A chain pays for an author's own vote, so there it counts too.
        LinkKind::Vote if post.network.is_chain() || post.author != Some(link.actor) => {
            link.strength
        }
        LinkKind::Repost => share_points(post, Some(link.actor)),
        _ => 0,
    }
}

/// The points that a repost, quote or reply by `account` gives `post`.
pub fn share_points(post: &post::Model, account: Option<i64>) -> i64 {
    if post.network.is_chain() || post.author == account { 0 } else { SHARE }
}

/// What a counted link gives its post's `TOP` score.
pub fn link_merit(kind: LinkKind, link: &Link, post: &post::Model) -> i64 {
    match kind {
        LinkKind::Vote if post.author != Some(link.actor) => link.strength * link.weight,
        LinkKind::Repost => share_merit(post, Some(link.actor), link.weight),
        _ => 0,
    }
}

pub fn share_merit(post: &post::Model, account: Option<i64>, weight: i64) -> i64 {
    if post.author == account { 0 } else { SHARE * weight }
}

/// What an account's engagement weighs at this time: 1 for a fresh one, and at most 8,192.
///
/// Esteem counts only at one a day of its age, so fresh accounts cannot raise each other.
pub fn weight(renown: &renown::Model, at: Micros) -> i64 {
    let days = renown.active_since.map_or(0, |since| at.saturating_sub(since) / DAY);
    let esteem = renown.esteem.min(days).clamp(0, FULL_ESTEEM);
    (1 + days.clamp(0, FULL_AGE_DAYS)) * (1 + esteem * esteem / 8).min(128)
}

/// An order of posts by engagement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    Hot,
    Trending,
    Top,
    Recommended,
}

impl Ranking {
    pub const ALL: [Self; 4] = [Self::Hot, Self::Trending, Self::Top, Self::Recommended];

    pub fn decays(self) -> bool {
        self != Self::Top
    }

    /// The rank that a tally records, and the commit that set it.
    pub fn recorded(self, tally: &post_tally::Model) -> (i64, i64) {
        match self {
            Self::Hot => (tally.hot, tally.hot_since),
            Self::Trending => (tally.trending, tally.trending_since),
            Self::Top => (tally.top, tally.top_since),
            Self::Recommended => (tally.recommended, tally.recommended_since),
        }
    }

    pub fn record(self, tally: &mut post_tally::Model, rank: (i64, i64)) {
        match self {
            Self::Hot => (tally.hot, tally.hot_since) = rank,
            Self::Trending => (tally.trending, tally.trending_since) = rank,
            Self::Top => (tally.top, tally.top_since) = rank,
            Self::Recommended => (tally.recommended, tally.recommended_since) = rank,
        }
    }
}

pub struct Score {
    pub weight: f64,
    pub engagement: f64,
    pub time: f64,
    pub total: f64,
}

impl Score {
    pub fn rank(&self) -> i64 {
        (self.total * RANK_STEPS).round() as i64
    }
}

pub fn score(ranking: Ranking, post: &post::Model, tally: &post_tally::Model) -> Score {
    // The extra one lets the first like count, as the logarithm of one is nothing.
    let likes = |points: i64| (points + points.signum() * LIKE) as f64 / LIKE as f64;
    let is_weighted = matches!(ranking, Ranking::Top | Ranking::Recommended);
    let weight = match is_weighted {
        true => likes(tally.merit),
        false if tally.stakes > 0 => tally.rshares as f64 / RSHARES_PER_UNIT,
        false => likes(tally.points),
    };
    let seconds = post.created_at.div_euclid(SECOND) as f64;
    let time = match ranking {
        Ranking::Hot | Ranking::Recommended => seconds / HOT_SECONDS,
        Ranking::Trending => seconds / TRENDING_SECONDS,
        Ranking::Top => 0.0,
    };
    let engagement = weight.abs().max(1.0).log10().copysign(weight);
    if post.network == Network::Hive && !is_weighted {
        // Hivemind keeps an f32, and its ties decide its order.
        return Score { weight, engagement, time, total: f64::from((engagement + time) as f32) };
    }
    let engagement = (engagement * MAGNITUDE_STEPS).round() / MAGNITUDE_STEPS;
    Score { weight, engagement, time, total: engagement + time }
}

/// What engagement by this many of one's follows adds to a rank: one is worth ten times the
/// engagement, and three a hundred times.
pub fn lift(follows: u8) -> i64 {
    ((1.0 + f64::from(follows)).log2() * RANK_STEPS) as i64
}

/// How a post of this rank compares with the leader, as a ratio of engagement at equal age.
pub fn relative_weight(rank: i64, leader: i64) -> f64 {
    10_f64.powf((rank - leader) as f64 / RANK_STEPS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(network: Network, seconds: i64, tally: post_tally::Model) -> [f64; 2] {
        let post = post::Model { network, created_at: seconds * SECOND, ..Default::default() };
        [Ranking::Hot, Ranking::Trending]
            .map(|it| score(it, &post, &tally).rank() as f64 / RANK_STEPS)
    }

    fn likes(count: i64) -> post_tally::Model {
        post_tally::Model { points: count * LIKE, ..Default::default() }
    }

    #[test]
    fn ten_times_the_engagement_is_worth_one_timescale() {
        assert_eq!(scores(Network::App, 240_000, likes(0)), [24.0, 1.0]);
        assert_eq!(scores(Network::App, 240_000, likes(9)), [25.0, 2.0]);
        assert_eq!(scores(Network::Steem, 240_000, likes(-99)), [22.0, -1.0]);
    }

    #[test]
    fn the_first_like_counts_and_the_thousandth_does_not_move_the_post() {
        assert!(scores(Network::App, 0, likes(1)) > scores(Network::App, 0, likes(0)));
        assert_eq!(scores(Network::App, 0, likes(1000)), scores(Network::App, 0, likes(999)));
    }

    #[test]
    fn weight_grows_with_age_and_esteem_up_to_a_limit() {
        let of = |days, esteem| {
            weight(&renown::Model { account: 1, active_since: Some(0), esteem }, days * DAY)
        };
        assert_eq!(
            [of(0, 0), of(0, 999), of(4, 20), of(30, 0), of(9, 8), of(999, 999), of(-5, -5)],
            [1, 1, 15, 31, 90, 8192, 1]
        );
    }

    #[test]
    fn known_rshares_replace_vote_counts() {
        let tally = post_tally::Model { stakes: 1, rshares: 1_000_000_000, ..likes(5000) };
        assert_eq!(scores(Network::Hive, 1_440_000_000, tally), [144_002.0, 6002.0]);
    }
}
